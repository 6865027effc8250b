/* kbench gc: trims the build cache and the history's sources. */
#include "base/error.h"
#include "base/units.h"
#include "build/cache.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/gc.h"

static bool read_limits(const Options *options, GcRequest *request, GError **error)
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
    request->max_age = ms / 1e3;
    return true;
}

static void report(const GcRequest *request, const CacheGcTotals *totals)
{
    g_autofree char *freed = units_format_bytes(totals->freed_bytes);
    g_autofree char *kept = units_format_bytes(totals->kept_bytes);
    printf("%s %s in %d build%s; kept %s in %d", request->dry_run ? "would free" : "freed", freed,
           totals->freed, totals->freed == 1 ? "" : "s", kept, totals->kept);
    if (totals->spared)
        printf(", %d of them for tagged or live runs", totals->spared);
    putchar('\n');
}

static void report_sources(const GcRequest *request, const SourceTotals *totals)
{
    g_autofree char *freed = units_format_bytes(totals->freed_bytes);
    if (totals->freed)
        printf("%s %s in %d source%s of the history\n", request->dry_run ? "would free" : "freed",
               freed, totals->freed, totals->freed == 1 ? "" : "s");
}

static int run_gc(const Options *options, GError **error)
{
    g_autofree char *cache = cache_default_path(options->run.cache_dir);
    GcRequest request = {.cache = cache, .dry_run = options->run.dry_run};
    if (!read_limits(options, &request, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    CacheGcTotals totals;
    if (!history || !gc_trim_cache(history, &request, &totals, error))
        return EXIT_WORK;
    report(&request, &totals);
    SourceTotals sources;
    if (!gc_trim_sources(history, &request, &sources, error))
        return EXIT_WORK;
    report_sources(&request, &sources);
    return EXIT_DONE;
}

const Command command_gc = {"gc", "", "trim the build cache by size and age", FOR_GC, run_gc};
