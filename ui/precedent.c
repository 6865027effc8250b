#include "ui/precedent.h"

#include <math.h>

#include "db/attempts.h"

typedef struct {
    const char *path;
    char *name;
    GHashTable *times; /* see history_last_times; or NULL */
    double pace;
} Lookup;

static struct {
    GHashTable *times;
    double pace;
    uint64_t changes; /* the app's, when they were asked for; 0 if they have not been */
    Errand *errand;
} self;

static double last_pace(History *history, const char *name)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, NULL);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const Run *run = runs->pdata[i];
        if (run->state == RUN_DONE && run->progress.finished > 0 && g_str_equal(run->name, name))
            return run->progress.elapsed / (double)run->progress.finished;
    }
    return 0;
}

static void read_run(void *data)
{
    Lookup *lookup = data;
    g_autoptr(History) history = history_open(lookup->path, HISTORY_READ, NULL);
    if (!history)
        return;
    lookup->times = history_last_times(history, lookup->name, NULL);
    lookup->pace = last_pace(history, lookup->name);
}

static void end_lookup(App *app, void *data, bool cancelled)
{
    g_autofree Lookup *lookup = data;
    g_autoptr(GHashTable) times = lookup->times;
    g_free(lookup->name);
    if (cancelled)
        return;
    g_clear_pointer(&self.times, g_hash_table_unref);
    self.times = g_steal_pointer(&times);
    self.pace = lookup->pace;
    app->outdated = true;
    app->next_load = 0;
}

bool precedent_refresh(App *app)
{
    if (self.errand || (self.changes && (self.changes == app->changes || watch_is_live(app->run))))
        return false;
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){history_path(app->history), .name = g_strdup(app->source->spec->name)};
    self.changes = app->changes;
    errand_start(&self.errand, read_run, end_lookup, lookup);
    errand_await(app, self.errand);
    return true;
}

void precedent_forget(void)
{
    errand_cancel(g_steal_pointer(&self.errand));
    g_clear_pointer(&self.times, g_hash_table_unref);
    self.pace = 0;
    self.changes = 0;
}

bool precedent_has_times(void)
{
    return self.times && g_hash_table_size(self.times);
}

double precedent_time(const Point *point)
{
    guint64 key = point_key(point);
    const double *ms = self.times ? g_hash_table_lookup(self.times, &key) : NULL;
    return ms ? *ms : NAN;
}

double precedent_pace(void)
{
    return self.pace;
}
