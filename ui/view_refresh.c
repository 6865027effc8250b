#include "ui/view_refresh.h"

#include "base/cancel.h"
#include "base/units.h"
#include "mesh/filter.h"
#include "ui/app.h"

/* After a load, new data waits this many times as long. So a large run leaves the cores to its
 * engine, and is not ranked again after each slice that is read. */
static const double rest_factor = 5;

typedef bool TryTerms(void *context, GStrv terms, GError **error);

/* The filter of one load. */
typedef struct {
    char *text;
    GStrv terms; /* of the last that fitted; then of this one, if it does */
    char *error;
} Trial;

typedef struct {
    const View *view;
    GPtrArray *watches;
    GStrv problem;
    RankOptions options;
    Trial filter;
    double started;
    bool has_news; /* the app was outdated */
    bool partial;  /* a run was still loading */

    void *draft;
    const Ranking *rankings[MAX_COMPARED + 1];
    Ranking *made[MAX_COMPARED]; /* those that the watches lacked */
    GError *misfit;              /* why the options do not fit one of the runs */
    const Table *unfit;          /* that run's */
} Load;

static struct {
    Load *shown; /* the last that was taken; or NULL */
    BackgroundTask *task;
    bool awaited;
    bool halted; /* the user cancelled, and there is nothing to show */
} self;

static Trial trial_start(const App *app)
{
    return (Trial){.text = g_strdup(app->filter), .terms = g_strdupv(app->terms)};
}

static void trial_run(Trial *trial, TryTerms *try_terms, void *context)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = filter_split_line(trial->text, &error);
    if (terms && try_terms(context, terms, &error)) {
        g_strfreev(trial->terms);
        trial->terms = g_steal_pointer(&terms);
        return;
    }
    trial->error = g_strdup(error->message);
    if (!try_terms(context, trial->terms, NULL))
        try_terms(context, NULL, NULL);
}

static void trial_report(const Trial *trial, App *app)
{
    g_strfreev(app->terms);
    app->terms = g_strdupv(trial->terms);
    g_free(app->filter_error);
    app->filter_error = g_strdup(trial->error);
}

static void trial_clear(Trial *trial)
{
    g_free(trial->text);
    g_strfreev(trial->terms);
    g_free(trial->error);
}

static GPtrArray *watches_of_view(const App *app)
{
    GPtrArray *watches = g_ptr_array_new_with_free_func(open_run_unref);
    const ViewModelOps *model_ops = app->view->model_ops;
    for (guint i = 0; model_ops && model_ops->compares && i < app->compared->len; i++)
        g_ptr_array_add(watches, open_run_ref(app->compared->pdata[i]));
    if (model_ops && !model_ops->compares && app->run)
        g_ptr_array_add(watches, open_run_ref(app->run));
    return watches;
}

static bool is_of_view(const Load *load, const App *app)
{
    g_autoptr(GPtrArray) watches = watches_of_view(app);
    bool same = load && load->view == app->view && load->watches->len == watches->len;
    for (guint i = 0; same && i < watches->len; i++)
        same = load->watches->pdata[i] == watches->pdata[i];
    return same;
}

static Load *load_new(const App *app)
{
    Load *load = g_new0(Load, 1);
    load->view = app->view;
    load->watches = watches_of_view(app);
    load->problem = g_strdupv(app->problem);
    load->options =
        load->problem ? (RankOptions){.problem = load->problem} : options_for_ranking(app->options);
    load->options.metric = app->metric;
    load->filter = trial_start(app);
    load->started = clock_now();
    load->has_news = app->outdated;
    for (guint i = 0; i < load->watches->len; i++)
        load->partial |= ((const OpenRun *)load->watches->pdata[i])->loading;
    return load;
}

static void load_free(Load *load)
{
    g_ptr_array_unref(load->watches);
    g_strfreev(load->problem);
    trial_clear(&load->filter);
    g_clear_error(&load->misfit);
    g_free(load);
}

static void show(App *app, Load *load)
{
    trial_report(&load->filter, app);
    app->next_load = clock_now() + (clock_now() - load->started) * rest_factor;
    g_clear_pointer(&self.shown, load_free);
    self.shown = load;
}

/* Until its first result, a run has no names for the options to refer to. */
static Ranking *rank(Load *load, const Table *table)
{
    GError **error = load->misfit ? NULL : &load->misfit;
    load->unfit = load->misfit ? load->unfit : table;
    Ranking *ranking = table_size(table) ? ranking_new(table, &load->options, error) : NULL;
    return ranking ? ranking : ranking_new(table, &(RankOptions){0}, NULL);
}

static bool try_draft(void *data, GStrv terms, GError **error)
{
    const Load *load = data;
    return load->view->model_ops->compute(load->draft, load->rankings, terms, error);
}

static void compute(void *data)
{
    Load *load = data;
    for (guint i = 0; i < load->watches->len && !cancel_asked(); i++) {
        const OpenRun *open_run = load->watches->pdata[i];
        guint first;
        g_ptr_array_find(load->watches, open_run, &first);
        if (!load->rankings[first])
            load->rankings[i] = load->made[i] = rank(load, open_run->table);
        load->rankings[i] = load->rankings[first];
    }
    if (!cancel_asked())
        trial_run(&load->filter, try_draft, load);
}

/* A split or a metric that was chosen for one run is given up at the first that it cannot fit. */
static void report_misfit(App *app, const Load *load)
{
    app_show_error(app, load->misfit);
    if (load->partial || !load->unfit->run->ok)
        return;
    g_autoptr(Split) split = ranking_choose_split(load->unfit, &load->options, NULL);
    if (split ? !app->metric : !app->problem)
        return;
    if (split)
        app_set_metric(app, NULL);
    else
        app_set_problem(app, NULL);
    app_show_message(app, "Back to each run's own %s: %s", split ? "metric" : "problem",
                     load->misfit->message);
}

static void end_load(App *app, void *data, bool cancelled)
{
    Load *load = data;
    bool wanted = !cancelled && !app->stale && is_of_view(load, app);
    if (wanted)
        load->view->model_ops->apply(app, load->draft);
    g_clear_pointer(&load->draft, load->view->model_ops->free);
    for (guint i = 0; i < load->watches->len; i++) {
        if (wanted && load->made[i])
            open_run_set_ranking(load->watches->pdata[i], load->made[i], &load->options);
        else
            g_clear_pointer(&load->made[i], ranking_free);
        open_run_release(load->watches->pdata[i]);
    }
    if (!wanted) {
        app->outdated |= load->has_news;
        load_free(load);
        return;
    }
    if (load->misfit)
        report_misfit(app, load);
    self.awaited = false;
    show(app, load);
}

static void start_load(App *app, Load *load)
{
    load->draft = load->view->model_ops->begin(app);
    for (guint i = 0; i < load->watches->len; i++)
        load->rankings[i] =
            open_run_ranking(open_run_hold(load->watches->pdata[i]), &load->options);
    task_start(&self.task, compute, end_load, load);
    if (self.awaited)
        task_await(app, self.task);
}

static bool try_view(void *data, GStrv terms, GError **error)
{
    App *app = data;
    return !app->view->load || app->view->load(app, terms, error);
}

bool view_refresh_step(App *app)
{
    /* Another view may rank a run anew, and so free what this one was showing. */
    if (self.shown && !is_of_view(self.shown, app)) {
        g_clear_pointer(&self.shown, load_free);
        app->stale = true;
    }
    app->stale |= !self.shown && !self.task && !self.halted;
    if (app->stale) {
        self.halted = false;
        task_cancel(self.task);
    } else if (!app->outdated || self.halted || clock_now() < app->next_load) {
        return false;
    }
    g_autoptr(GPtrArray) watches = watches_of_view(app);
    /* One at a time, so that a burst of keys does not start a burst of threads. */
    if (self.task && watches->len && app->stale)
        task_await(app, self.task);
    if (self.task && watches->len)
        return false;

    Load *load = load_new(app);
    self.awaited = app->stale && watches->len;
    app->stale = app->outdated = false;
    if (watches->len) {
        start_load(app, load);
    } else {
        trial_run(&load->filter, try_view, app);
        show(app, load);
    }
    return true;
}

bool view_refresh_is_ready(const App *app)
{
    return is_of_view(self.shown, app);
}

bool view_refresh_is_partial(const App *app)
{
    return view_refresh_is_ready(app) && self.shown->partial;
}

bool view_refresh_is_awaited(const App *app)
{
    return self.task && (self.awaited || app->stale);
}

void view_refresh_cancel(App *app)
{
    task_cancel(self.task);
    self.halted = !view_refresh_is_ready(app);
    if (!self.halted) {
        app_set_filter(app, self.shown->filter.text);
        trial_report(&self.shown->filter, app);
        app_set_problem(app, g_strdupv(self.shown->problem));
        app->metric = self.shown->options.metric;
        if (app->view->model_ops->undo)
            app->view->model_ops->undo();
    }
    self.awaited = app->stale = false;
}

void view_refresh_close(void)
{
    g_clear_pointer(&self.shown, load_free);
}
