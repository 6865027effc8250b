#include "core/run_lookup.h"

int64_t run_lookup_previous(History *history, int64_t id, GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_main_runs(history, error);
    const char *name = NULL;
    int64_t nearest = 0;
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const Run *run = runs->pdata[i];
        if (name && g_str_equal(run->name, name))
            return run->id;
        if (name && !nearest)
            nearest = run->id;
        if (run->id == id)
            name = run->name;
    }
    return nearest;
}

double run_lookup_pace(History *history, const char *name)
{
    g_autoptr(GPtrArray) runs = history_list_main_runs(history, NULL);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const Run *run = runs->pdata[i];
        if (run->state == RUN_DONE && run->progress.finished > 0 && g_str_equal(run->name, name))
            return run->progress.elapsed / (double)run->progress.finished;
    }
    return 0;
}
