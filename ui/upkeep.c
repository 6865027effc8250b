#include "ui/upkeep.h"

#include <inttypes.h>

#include "cli/launch.h"
#include "db/housekeeping.h"

/* The run that the question names. The cursor may move to a newer one before the answer. */
static int64_t doomed;

void upkeep_resume(App *app, int64_t run)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *number = g_strdup_printf("%" PRId64, run);
    const char *args[] = {"resume", number, "--db", history_path(app->history), NULL};
    if (!launch_detached(args, &error) || !app_open_run(app, run, &error)) {
        app_complain(app, error);
        return;
    }
    app->started = run;
    app_show(app, &live_view);
}

static bool watches(const Watch *watch, int64_t run)
{
    return watch && watch_run(watch)->id == run;
}

static void forget_run(App *app, int64_t run)
{
    if (watches(app->run, run)) {
        g_clear_pointer(&app->run, watch_free);
        app->run_chosen = false;
    }
    if (watches(app->base, run) || watches(app->other, run)) {
        g_clear_pointer(&app->base, watch_free);
        g_clear_pointer(&app->other, watch_free);
    }
    if (app->started == run)
        app->started = 0;
    app->stale = true;
}

static void delete_doomed(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(History) writer = history_open(history_path(app->history), HISTORY_WRITE, &error);
    if (!writer || !history_delete_runs(writer, &doomed, 1, &error)) {
        app_complain(app, error);
        return;
    }
    forget_run(app, doomed);
    app_say(app, "Deleted run %" PRId64, doomed);
}

static void keep(App *app, const char *key G_GNUC_UNUSED)
{
    app_say(app, "Kept run %" PRId64, doomed);
}

void upkeep_delete(App *app, const Run *run)
{
    static const Key answers[] = {
        {"y", "delete it", "delete the run", delete_doomed, NULL},
        {"n esc", "keep it", "keep the run", keep, NULL},
        {0},
    };
    doomed = run->id;
    app_say(app, "Delete run %" PRId64 " (%s) and its results for good?", run->id, run->name);
    app->choices = answers;
}
