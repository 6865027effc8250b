#include "ui/upkeep.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/words.h"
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

static void add_names(GPtrArray *args, const char *option, GStrv names)
{
    g_autofree char *list = names ? g_strjoinv(",", names) : NULL;
    if (list)
        words_add(args, option, list);
}

static int64_t launch_rerun(const App *app, bool winners, GError **error)
{
    if (app->base->path || app->other->path)
        return fail_input(error, "a file of results has no builds to measure again");
    const Options *options = app->options;
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "diff", "--rerun", "--db", history_path(app->history),
              winners ? "--best" : NULL);
    add_names(args, "--problem", app->problem ? app->problem : options->run.problem);
    add_names(args, "--tune", app->problem ? NULL : options->run.tune);
    add_names(args, "--device", options->run.devices);
    if (app->metric)
        words_add(args, "--metric", app->metric);
    if (options->run.repeat)
        words_add_printf(args, "--repeat=%d", options->run.repeat);
    words_add(args, "--");
    words_add_printf(args, "%" PRId64, watch_run(app->base)->id);
    words_add_printf(args, "%" PRId64, watch_run(app->other)->id);
    words_add_all(args, (const char **)app->terms);
    return launch_detached(words_lend(args), error);
}

/* The base's new run is made just before the other's, but a third may have come between. */
static int64_t find_new_base(const App *app, int64_t other)
{
    for (int64_t id = other - 1; id > 0; id--) {
        g_autoptr(Run) run = history_get_run(app->history, id, NULL);
        if (run && g_strcmp0(run->rerun_of, watch_run(app->base)->uuid) == 0)
            return id;
    }
    return 0;
}

void upkeep_rerun(App *app, bool winners)
{
    g_autoptr(GError) error = NULL;
    int64_t other = launch_rerun(app, winners, &error);
    if (!other || !app_compare(app, find_new_base(app, other), other, &error)) {
        app_complain(app, error);
        return;
    }
    app->started = other;
    app->stale = true;
    app_set_filter(app, ""); /* the new runs hold only what it showed */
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
    for (guint i = app->further->len; i-- > 0;)
        if (!app->base || watches(app->further->pdata[i], run))
            g_ptr_array_remove_index(app->further, i);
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
