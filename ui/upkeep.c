#include "ui/upkeep.h"

#include <inttypes.h>

#include "base/error.h"
#include "cli/launch.h"
#include "db/housekeeping.h"
#include "ui/actions.h"
#include "ui/chore.h"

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

static int64_t launch_rerun(const App *app, bool winners, GError **error)
{
    const Watch *base = app->compared->pdata[0], *other = app->compared->pdata[1];
    if (base->path || other->path)
        return fail_input(error, "a file of results has no builds to measure again");
    const RunOptions *options = &app->options->run;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "diff", "--rerun", "--db", history_path(app->history),
                            winners ? "--best" : NULL, NULL);
    action_add_ranking_words(words, app);
    for (GStrv device = options->devices; device && *device; device++)
        g_strv_builder_add_many(words, "--device", *device, NULL);
    g_autofree char *repeat = g_strdup_printf("--repeat=%d", options->repeat);
    if (options->repeat)
        g_strv_builder_add(words, repeat);
    g_strv_builder_add(words, "--");
    action_add_run_word(words, base);
    action_add_run_word(words, other);
    g_strv_builder_addv(words, (const char **)app->terms);
    g_auto(GStrv) args = g_strv_builder_end(words);
    return launch_detached((const char *const *)args, error);
}

/* The base's new run is made just before the other's, but a third may have come between. */
static int64_t find_new_base(const App *app, int64_t other)
{
    for (int64_t id = other - 1; id > 0; id--) {
        g_autoptr(Run) run = history_get_run(app->history, id, NULL);
        if (run && g_strcmp0(run->rerun_of, watch_run(app->compared->pdata[0])->uuid) == 0)
            return id;
    }
    return 0;
}

void upkeep_rerun(App *app, bool winners)
{
    g_autoptr(GError) error = NULL;
    int64_t other = launch_rerun(app, winners, &error);
    if (!other || !app_compare(app, (int64_t[]){find_new_base(app, other), other}, 2, &error)) {
        app_complain(app, error);
        return;
    }
    app->started = other;
    app_set_filter(app, ""); /* the new runs hold only what it showed */
}

static void forget_run(App *app, int64_t run)
{
    if (app->run && watch_run(app->run)->id == run) {
        g_clear_pointer(&app->run, watch_unref);
        app->run_chosen = false;
        /* The questions of Results are about the run. */
        if (app->view == &results_view && !app->filter_before) {
            g_clear_pointer(&app->prompt, prompt_free);
            app->choices = NULL;
        }
    }
    for (guint i = app->compared->len; i-- > 0;)
        if (watch_run(app->compared->pdata[i])->id == run)
            g_ptr_array_remove_index(app->compared, i);
    if (app->compared->len == 1)
        g_ptr_array_set_size(app->compared, 0);
    if (app->started == run)
        app->started = 0;
    app->stale = true;
}

typedef struct {
    const char *path;
    int64_t run;
    GError *error;
} Deletion;

static void delete_run(void *data)
{
    Deletion *deletion = data;
    g_autoptr(History) writer = history_open(deletion->path, HISTORY_WRITE, &deletion->error);
    if (writer)
        history_delete_runs(writer, &deletion->run, 1, &deletion->error);
}

static void end_deletion(App *app, void *data, bool cancelled)
{
    g_autofree Deletion *deletion = data;
    g_autoptr(GError) error = deletion->error;
    if (!error)
        forget_run(app, deletion->run);
    if (error && !cancelled)
        app_complain(app, error);
    else
        app_say(app, "%s run %" PRId64, error ? "Kept" : "Deleted", deletion->run);
}

static void delete_doomed(App *app, const char *key G_GNUC_UNUSED)
{
    if (!chore_can_start(app))
        return;
    Deletion *deletion = g_new(Deletion, 1);
    *deletion = (Deletion){history_path(app->history), .run = doomed};
    g_autofree char *label = g_strdup_printf("Deleting run %" PRId64, doomed);
    chore_start(app, label, delete_run, end_deletion, deletion);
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
