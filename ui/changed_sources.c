#include "ui/changed_sources.h"

#include <string.h>

#include "base/units.h"
#include "core/source_watch.h"

static const double poll_seconds = 0.4;

static struct {
    SourceWatch *watch;
    int64_t run;
    guint inputs; /* how many the run had then */
    double polled;
    const char *path;
} self;

bool changed_sources_poll(const App *app)
{
    const Run *run = app_run_is_recorded(app) ? open_run_record(app->run) : NULL;
    const char *before = self.path;
    if (!run || !run->config || run_is_for_comparing(run)) {
        changed_sources_close();
        return before != NULL;
    }
    if (!self.watch || self.run != run->id || self.inputs != g_hash_table_size(run->inputs)) {
        changed_sources_close();
        self.watch = source_watch_new();
        self.run = run->id;
        self.inputs = g_hash_table_size(run->inputs);
        source_watch_add_run(self.watch, app->history, run);
    } else if (clock_now() - self.polled < poll_seconds) {
        return false;
    }
    self.polled = clock_now();
    self.path = source_watch_find_change(self.watch);
    return self.path != before;
}

const char *changed_sources_name(void)
{
    return self.path ? strrchr(self.path, '/') + 1 : NULL;
}

void changed_sources_close(void)
{
    g_clear_pointer(&self.watch, source_watch_free);
    self.path = NULL;
}
