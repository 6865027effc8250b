#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "core/manage_runs.h"
#include "core/measure_again.h"
#include "core/run.h"
#include "mesh/filter.h"
#include "ui/app.h"
#include "ui/run_actions.h"
#include "ui/task.h"

typedef struct {
    DetachedEngine engine;
    char *base;     /* for a rerun, the UUID of the old run A; otherwise NULL */
    int64_t origin; /* the run whose points it measures again; or 0 */
    int64_t run;
    GError *error;
} Start;

/* This is the last run that measured some points of another again. */
static struct {
    int64_t run, origin;
} again;

int64_t run_action_origin(int64_t run)
{
    return run == again.run ? again.origin : 0;
}

static bool show_live(App *app, int64_t run, GError **error)
{
    app->started = run;
    if (!app_open_run(app, run, error))
        return false;
    app_show(app, &live_view);
    return true;
}

/* The base's new run is created just before the other's, but a third run may have come between
 * them. */
static int64_t find_new_base(const App *app, const Start *start)
{
    for (int64_t id = start->run - 1; id > 0; id--) {
        g_autoptr(Run) run = history_get_run(app->history, id, NULL);
        if (run && g_strcmp0(run->rerun_of, start->base) == 0)
            return id;
    }
    return 0;
}

static bool show_start(App *app, Start *start)
{
    if (start->origin) {
        again.run = start->run;
        again.origin = start->origin;
    }
    if (!start->base)
        return show_live(app, start->run, &start->error);
    app->started = start->run;
    app_set_filter(app, ""); /* The new runs hold only what the filter showed. */
    return app_compare(app, (int64_t[]){find_new_base(app, start), start->run}, 2, &start->error);
}

static void await_engine(void *data)
{
    Start *start = data;
    start->run = detach_await(&start->engine, &start->error);
}

static void end_start(App *app, void *data, bool cancelled)
{
    g_autofree Start *start = data;
    if (cancelled) {
        detach_stop(&start->engine);
        app_show_message(app, "Cancelled: the run is being stopped");
    } else if (!start->run || !show_start(app, start)) {
        app_show_error(app, start->error);
    }
    g_free(start->base);
    g_clear_error(&start->error);
}

/* Waits for the engine in a task. `error` says why it could not be started, or is NULL. */
static void follow_from(App *app, DetachedEngine engine, const char *base, int64_t origin,
                        const GError *error)
{
    if (error) {
        app_show_error(app, error);
        return;
    }
    Start *start = g_new(Start, 1);
    *start = (Start){engine, .base = g_strdup(base), .origin = origin};
    named_task_start(app, "Starting the run", await_engine, end_start, start);
}

static void follow(App *app, DetachedEngine engine, const char *base, const GError *error)
{
    follow_from(app, engine, base, 0, error);
}

/* Applies the options of `kbench run` that the user has typed into the dialog. */
static bool apply_typed_options(RunConfig *config, const char *text, char **history, GError **error)
{
    g_auto(GStrv) words = text_split_words(text, error);
    g_autoptr(Options) typed = words ? options_parse((const char **)words, FOR_RUN, error) : NULL;
    if (!typed || !options_apply(typed, config, error))
        return false;
    if (config->dry_run || typed->help || typed->version || typed->completion)
        return fail_input(error, "those options only print, so they start no run");
    GPtrArray *paths = words_new();
    words_add_all(paths, (const char **)config->spec.paths);
    words_add_all(paths, (const char **)typed->operands);
    g_strfreev(config->spec.paths);
    config->spec.paths = words_finish(paths);
    if (typed->db)
        *history = history_default_path(typed->db);
    return !typed->clear_cache || run_clear_cache(config, error);
}

static bool start_open_spec(const App *app, const char *options, DetachedEngine *engine,
                            GError **error)
{
    g_auto(GStrv) terms = filter_split_line(app->filter, error);
    if (!terms)
        return false;
    g_autoptr(RunConfig) config = open_spec_config(app->open_spec, terms);
    g_autofree char *history = NULL;
    if (!apply_typed_options(config, options, &history, error))
        return false;
    g_auto(GStrv) args = run_config_to_args(config);
    DetachRequest request = {.history = history ? history : history_path(app->history),
                             .config = config,
                             .args = (const char **)args};
    return detach_start(engine, &request, error);
}

void run_action_start(App *app, const char *options)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine engine = {0};
    start_open_spec(app, options, &engine, &error);
    follow(app, engine, NULL, error);
}

bool run_action_start_now(App *app, GError **error)
{
    DetachedEngine engine = {0};
    int64_t run = start_open_spec(app, "", &engine, error) ? detach_await(&engine, error) : 0;
    return run && show_live(app, run, error);
}

void run_action_tune_again(App *app, RunConfig *config)
{
    if (!named_task_can_start(app, await_engine))
        return;
    run_config_reset(config, AFFECTS_STAGES | AFFECTS_PUBLISHING);
    g_auto(GStrv) args = run_config_to_args(config);
    DetachRequest request = {
        .history = history_path(app->history), .config = config, .args = (const char **)args};
    g_autoptr(GError) error = NULL;
    DetachedEngine engine = {0};
    detach_start(&engine, &request, &error);
    follow(app, engine, NULL, error);
}

static bool start_resume(const App *app, int64_t id, DetachedEngine *engine, GError **error)
{
    g_autoptr(Run) run = history_get_run(app->history, id, error);
    if (!run)
        return false;
    if (run_is_done_on_slurm(run))
        return fail_input(error, "run %" PRId64 " is already done", id);
    g_autoptr(GPtrArray) spec_files = NULL;
    g_autoptr(RunConfig) config = run_recall_to_resume(app->history, run, &spec_files, error);
    DetachRequest request = {.history = history_path(app->history), .config = config, .resume = id};
    return config && detach_start(engine, &request, error);
}

void run_action_resume(App *app, int64_t run)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine engine = {0};
    start_resume(app, run, &engine, &error);
    follow(app, engine, NULL, error);
}

void run_action_remeasure(App *app, const GPtrArray *points)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine engine = {0};
    measure_again_start(&engine, app->history, open_run_record(app->run), points, &error);
    follow_from(app, engine, NULL, open_run_record(app->run)->id, error);
}

static bool start_rerun(const App *app, bool winners, DetachedEngine *engine, GError **error)
{
    const OpenRun *base = app->compared->pdata[0], *other = app->compared->pdata[1];
    if (base->path || other->path)
        return fail_input(error, "a file of results has no builds to measure again");
    RunConfig config = {
        .dir = app->options->run.dir,
        .filters = app->terms,
        .problem = app->problem ? app->problem : app->options->run.problem,
        .tune = app->problem ? NULL : app->options->run.tune,
        .report.metric = (char *)app->metric,
        .devices = app->options->run.devices,
        .repeat = app->options->run.repeat,
    };
    DetachRequest request = {
        .history = history_path(app->history),
        .config = &config,
        .compared = {open_run_record(base)->id, open_run_record(other)->id},
        .winners = winners,
        .threshold = app->options->threshold,
    };
    return detach_start(engine, &request, error);
}

void run_action_rerun(App *app, bool winners)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine engine = {0};
    start_rerun(app, winners, &engine, &error);
    follow(app, engine, open_run_record(app->compared->pdata[0])->uuid, error);
}

typedef struct {
    int64_t run;
    Request request;
    char *tag; /* in place of a request; or NULL */
    bool quits;
    const char *path;
    GError *error;
} RunChange;

/* The app's own history is open only for reading, so a change opens it again. */
static void write_change(void *data)
{
    RunChange *change = data;
    if (change->tag)
        runs_tag(change->path, change->run, change->tag, NULL, &change->error);
    else
        runs_request(change->path, change->run, change->request, &change->error);
}

static void end_change(App *app, void *data, bool cancelled)
{
    g_autofree RunChange *change = data;
    g_autofree char *tag = change->tag;
    g_autoptr(GError) error = change->error;
    if (error && cancelled)
        app_show_message(app, "Cancelled: run %" PRId64 " is as it was", change->run);
    else if (error)
        app_show_error(app, error);
    else if (tag)
        app_show_message(app, "Run %" PRId64 " is tagged %s", change->run, tag);
    if (change->quits && !error)
        app_quit_past(app, change->run);
}

static void start_change(App *app, const char *verb, RunChange change)
{
    change.path = history_path(app->history);
    g_autofree char *label = g_strdup_printf("%s run %" PRId64, verb, change.run);
    named_task_start(app, label, write_change, end_change, g_memdup2(&change, sizeof change));
}

void run_action_request(App *app, int64_t run, Request request)
{
    static const char *const verbs[] = {
        [REQUEST_RUN] = "Waking", [REQUEST_PAUSE] = "Pausing", [REQUEST_STOP] = "Stopping"};
    start_change(app, verbs[request], (RunChange){run, .request = request});
}

void run_action_stop_and_quit(App *app, int64_t run)
{
    start_change(app, "Stopping", (RunChange){run, REQUEST_STOP, .quits = true});
}

void run_action_tag(App *app, int64_t run, const char *tag)
{
    g_autoptr(GError) error = NULL;
    if (history_check_tag(tag, &error))
        start_change(app, "Tagging", (RunChange){run, .tag = g_strdup(tag)});
    else
        app_show_error(app, error);
}

/* The run that the question names. The cursor may move to a newer one before the answer. */
static int64_t run_to_delete;

typedef struct {
    const char *path;
    int64_t run;
    GError *error;
} Deletion;

static void delete_run(void *data)
{
    Deletion *deletion = data;
    runs_delete(deletion->path, &deletion->run, 1, &deletion->error);
}

static void end_deletion(App *app, void *data, bool cancelled)
{
    g_autofree Deletion *deletion = data;
    g_autoptr(GError) error = deletion->error;
    if (!error)
        app_forget_run(app, deletion->run);
    if (error && !cancelled)
        app_show_error(app, error);
    else
        app_show_message(app, "%s run %" PRId64, error ? "Kept" : "Deleted", deletion->run);
}

static void confirm_deletion(App *app, const char *key G_GNUC_UNUSED)
{
    if (!named_task_can_start(app, delete_run))
        return;
    Deletion *deletion = g_new(Deletion, 1);
    *deletion = (Deletion){history_path(app->history), .run = run_to_delete};
    g_autofree char *label = g_strdup_printf("Deleting run %" PRId64, run_to_delete);
    named_task_start(app, label, delete_run, end_deletion, deletion);
}

static void keep(App *app, const char *key G_GNUC_UNUSED)
{
    app_show_message(app, "Kept run %" PRId64, run_to_delete);
}

void run_action_ask_delete(App *app, const Run *run)
{
    static const Key answers[] = {
        {"y", "delete it", "delete the run", confirm_deletion, NULL},
        {"n esc", "keep it", "keep the run", keep, NULL},
        {0},
    };
    run_to_delete = run->id;
    app_ask_choice(app, answers, "Delete run %" PRId64 " (%s) and its results for good?", run->id,
                   run->name);
}
