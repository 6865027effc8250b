#include "core/gc.h"

#include <math.h>

#include "base/units.h"
#include "base/words.h"
#include "db/runs.h"

/* A live run may be using a build that it has not yet committed to the history. So while there is
 * one, all builds that were used within this many seconds are spared. */
static const double commit_grace = 60;

static bool find_spared(History *history, GPtrArray *binaries, double *since, GError **error)
{
    double recently = clock_calendar() - commit_grace;
    g_autoptr(GPtrArray) runs = history_list_runs(history, error);
    if (!runs)
        return false;
    for (guint i = 0; i < runs->len; i++) {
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
    return true;
}

bool gc_trim_cache(History *history, const GcRequest *request, CacheGcTotals *totals,
                   GError **error)
{
    CacheGcRequest limits = {.max_bytes = request->max_bytes,
                             .remove_before = clock_calendar() - request->max_age,
                             .spare_since = INFINITY,
                             .dry_run = request->dry_run};
    g_autoptr(GPtrArray) binaries = words_new();
    if (!find_spared(history, binaries, &limits.spare_since, error))
        return false;
    limits.spared = words_lend(binaries);
    return cache_gc(request->cache, &limits, totals, error);
}

bool gc_trim_sources(History *history, const GcRequest *request, SourceTotals *totals,
                     GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, error);
    if (!runs)
        return false;
    g_autoptr(GArray) spared = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run_state_is_live(run->state) || *run->tags)
            g_array_append_val(spared, run->id);
    }
    SourceLimits limits = {(const void *)spared->data, spared->len,
                           clock_calendar() - request->max_age, request->max_bytes, true};
    if (!history_trim_sources(history, &limits, totals, error))
        return false;
    if (request->dry_run || !totals->freed)
        return true;
    limits.dry_run = false;
    g_autoptr(History) writable = history_open(history_path(history), HISTORY_WRITE, error);
    return writable && history_trim_sources(writable, &limits, totals, error);
}
