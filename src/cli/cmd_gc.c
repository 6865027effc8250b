#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "base/words.h"
#include "build/cache.h"
#include "build/cache_gc.h"
#include "cli/command.h"
#include "core/query.h"
#include "db/runs.h"

/* In seconds. A live run may be using a build that it has yet to commit to the history. */
static const double commit_grace = 60;

static bool read_limits(const Options *options, CacheGcRequest *request, GError **error)
{
    const char *size = options->max_size ? options->max_size : "10G";
    const char *age = options->max_age ? options->max_age : "30d";
    double ms;
    if (*options->operands)
        return fail_input(error, "gc takes no operand, but was given %s", *options->operands);
    if (!units_parse_bytes(size, &request->max_bytes) || request->max_bytes < 0)
        return fail_input(error, "--max-size: wants a size, such as 500M or 10G, not '%s'", size);
    if (!units_parse_time(age, "d", &ms) || ms < 0)
        return fail_input(error, "--max-age: wants a time, such as 12h or 30d, not '%s'", age);
    request->remove_before = clock_calendar() - ms / 1e3;
    return true;
}

static bool find_spared(const Options *options, GPtrArray *binaries, double *since, GError **error)
{
    double recently = clock_calendar() - commit_grace;
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    g_autoptr(GPtrArray) runs = history ? history_list_runs(history, error) : NULL;
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run_state_is_live(run->state))
            *since = MIN(*since, MAX(run->started, recently));
        else if (!*run->tags)
            continue;
        g_auto(GStrv) paths = history_get_binaries(history, run->id, error);
        if (!paths)
            return false;
        words_add_all(binaries, (const char **)paths);
    }
    return runs != NULL;
}

static void report(const CacheGcRequest *request, const CacheGcTotals *totals)
{
    g_autofree char *freed = units_format_bytes(totals->freed_bytes);
    g_autofree char *kept = units_format_bytes(totals->kept_bytes);
    printf("%s %s in %d build%s; kept %s in %d", request->dry_run ? "would free" : "freed", freed,
           totals->freed, totals->freed == 1 ? "" : "s", kept, totals->kept);
    if (totals->spared)
        printf(", %d of them for tagged or live runs", totals->spared);
    putchar('\n');
}

static int run_gc(const Options *options, GError **error)
{
    g_autofree char *cache = cache_default_path(options->run.cache_dir);
    g_autoptr(GPtrArray) binaries = words_new();
    CacheGcRequest request = {.spare_since = INFINITY, .dry_run = options->run.dry_run};
    if (!read_limits(options, &request, error) ||
        !find_spared(options, binaries, &request.spare_since, error))
        return EXIT_INPUT;
    request.spared = words_lend(binaries);
    CacheGcTotals totals;
    if (!cache_gc(cache, &request, &totals, error))
        return EXIT_WORK;
    report(&request, &totals);
    return EXIT_DONE;
}

const Command command_gc = {"gc", "", "trim the build cache by size and age", FOR_GC, run_gc};
