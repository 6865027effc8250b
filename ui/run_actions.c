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
    DetachedEngine launch;
    char *base; /* of a rerun: the UUID of the old run A; else NULL */
    int64_t run;
    GError *error;
} Start;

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
    if (!start->base)
        return show_live(app, start->run, &start->error);
    app->started = start->run;
    app_set_filter(app, ""); /* the new runs hold only what it showed */
    return app_compare(app, (int64_t[]){find_new_base(app, start), start->run}, 2, &start->error);
}

static void await_engine(void *data)
{
    Start *start = data;
    start->run = detach_await(&start->launch, &start->error);
}

static void end_start(App *app, void *data, bool cancelled)
{
    g_autofree Start *start = data;
    if (cancelled) {
        detach_stop(&start->launch);
        app_show_message(app, "Cancelled: the run is being stopped");
    } else if (!start->run || !show_start(app, start)) {
        app_show_error(app, start->error);
    }
    g_free(start->base);
    g_clear_error(&start->error);
}

/* `error` is why the launch did not begin, or NULL. */
static void follow(App *app, DetachedEngine launch, const char *base, const GError *error)
{
    if (error) {
        app_show_error(app, error);
        return;
    }
    Start *start = g_new(Start, 1);
    *start = (Start){launch, .base = g_strdup(base)};
    named_task_start(app, "Starting the run", await_engine, end_start, start);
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
    DetachedEngine launch = {0};
    start_open_spec(app, options, &launch, &error);
    follow(app, launch, NULL, error);
}

bool run_action_start_now(App *app, GError **error)
{
    DetachedEngine launch = {0};
    int64_t run = start_open_spec(app, "", &launch, error) ? detach_await(&launch, error) : 0;
    return run && show_live(app, run, error);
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
    DetachedEngine launch = {0};
    start_resume(app, run, &launch, &error);
    follow(app, launch, NULL, error);
}

void run_action_remeasure(App *app, const GPtrArray *points)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine launch = {0};
    measure_again_start(&launch, app->history, open_run_record(app->run), points, &error);
    follow(app, launch, NULL, error);
}

static bool launch_rerun(const App *app, bool winners, DetachedEngine *launch, GError **error)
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
    };
    return detach_start(launch, &request, error);
}

void run_action_rerun(App *app, bool winners)
{
    if (!named_task_can_start(app, await_engine))
        return;
    g_autoptr(GError) error = NULL;
    DetachedEngine launch = {0};
    launch_rerun(app, winners, &launch, &error);
    follow(app, launch, open_run_record(app->compared->pdata[0])->uuid, error);
}

typedef struct {
    int64_t run;
    Request request;
    char *tag; /* in place of a request; or NULL */
    bool quits;
    const char *path;
    GError *error;
} Order;

/* The app's history is open only for reading, so that looking at one never makes or changes it. */
static void write_order(void *data)
{
    Order *order = data;
    if (order->tag)
        runs_tag(order->path, order->run, order->tag, NULL, &order->error);
    else
        runs_request(order->path, order->run, order->request, &order->error);
}

static void end_order(App *app, void *data, bool cancelled)
{
    g_autofree Order *order = data;
    g_autofree char *tag = order->tag;
    g_autoptr(GError) error = order->error;
    if (error && cancelled)
        app_show_message(app, "Cancelled: run %" PRId64 " is as it was", order->run);
    else if (error)
        app_show_error(app, error);
    else if (tag)
        app_show_message(app, "Run %" PRId64 " is tagged %s", order->run, tag);
    app->done |= order->quits && !error;
}

static void give(App *app, const char *verb, Order order)
{
    order.path = history_path(app->history);
    g_autofree char *label = g_strdup_printf("%s run %" PRId64, verb, order.run);
    named_task_start(app, label, write_order, end_order, g_memdup2(&order, sizeof order));
}

void run_action_request(App *app, int64_t run, Request request)
{
    static const char *const verbs[] = {
        [REQUEST_RUN] = "Waking", [REQUEST_PAUSE] = "Pausing", [REQUEST_STOP] = "Stopping"};
    give(app, verbs[request], (Order){run, .request = request});
}

void run_action_stop_and_quit(App *app, int64_t run)
{
    give(app, "Stopping", (Order){run, REQUEST_STOP, .quits = true});
}

void run_action_tag(App *app, int64_t run, const char *tag)
{
    g_autoptr(GError) error = NULL;
    if (history_check_tag(tag, &error))
        give(app, "Tagging", (Order){run, .tag = g_strdup(tag)});
    else
        app_show_error(app, error);
}

/* The run that the question names. The cursor may move to a newer one before the answer. */
static int64_t doomed;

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

static void delete_doomed(App *app, const char *key G_GNUC_UNUSED)
{
    if (!named_task_can_start(app, delete_run))
        return;
    Deletion *deletion = g_new(Deletion, 1);
    *deletion = (Deletion){history_path(app->history), .run = doomed};
    g_autofree char *label = g_strdup_printf("Deleting run %" PRId64, doomed);
    named_task_start(app, label, delete_run, end_deletion, deletion);
}

static void keep(App *app, const char *key G_GNUC_UNUSED)
{
    app_show_message(app, "Kept run %" PRId64, doomed);
}

void run_action_ask_delete(App *app, const Run *run)
{
    static const Key answers[] = {
        {"y", "delete it", "delete the run", delete_doomed, NULL},
        {"n esc", "keep it", "keep the run", keep, NULL},
        {0},
    };
    doomed = run->id;
    app_ask_choice(app, answers, "Delete run %" PRId64 " (%s) and its results for good?", run->id,
                   run->name);
}
