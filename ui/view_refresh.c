/* Two flags of the App ask for a refresh. `stale` means that the user changed something: it cancels
 * the refresh in progress, and starts another at once. `outdated` means that new data has arrived:
 * that refresh waits until `next_load`, and the user is not told of it.
 *
 * A view without runs loads on the main thread. For a view of runs, a Refresh copies the filter and
 * the ranking options, holds the runs so that their tables cannot change, and computes on a
 * background task. There it ranks each run that has no current ranking, and calls the view's
 * `compute`. Back on the main thread the model is applied, unless the view, its runs or the user's
 * request have changed meanwhile. Only one such task runs at a time.
 *
 * If the filter does not apply to the view, the last valid filter is tried, and then none. The view
 * thus has something to show while the user is halfway through typing. */
#include "ui/view_refresh.h"

#include "base/cancel.h"
#include "base/units.h"
#include "mesh/filter.h"
#include "ui/app.h"

/* After a refresh, new data waits this many times as long as the refresh took. A large run thus
 * leaves the cores to its engine, and is not ranked again after each batch that is read. */
static const double backoff_factor = 5;

typedef bool TryTerms(void *context, GStrv terms, GError **error);

/* The filter that one refresh tries to apply. */
typedef struct {
    char *text;
    GStrv terms; /* those of the last valid filter; then this one's, if it is valid */
    char *error;
} FilterAttempt;

typedef struct {
    const View *view;
    GPtrArray *runs;
    GStrv problem;
    RankOptions options;
    FilterAttempt filter;
    double started;
    bool had_new_data; /* the app was `outdated` when this began */
    bool partial;      /* a run was still loading */

    void *model;
    const Ranking *rankings[MAX_COMPARED + 1];
    Ranking *new_rankings[MAX_COMPARED]; /* made because the run had no current ranking */
    GError *rank_error;                  /* why the options do not apply to one of the runs */
    const Table *rank_error_table;       /* the table of that run */
} Refresh;

static struct {
    Refresh *shown; /* the last refresh that was applied; or NULL */
    BackgroundTask *task;
    bool awaited;
    bool halted; /* the user cancelled, and there is nothing to show */
} self;

static FilterAttempt attempt_start(const App *app)
{
    return (FilterAttempt){.text = g_strdup(app->filter), .terms = g_strdupv(app->terms)};
}

static void attempt_run(FilterAttempt *attempt, TryTerms *try_terms, void *context)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = filter_split_line(attempt->text, &error);
    if (terms && try_terms(context, terms, &error)) {
        g_strfreev(attempt->terms);
        attempt->terms = g_steal_pointer(&terms);
        return;
    }
    attempt->error = g_strdup(error->message);
    if (!try_terms(context, attempt->terms, NULL))
        try_terms(context, NULL, NULL);
}

static void attempt_report(const FilterAttempt *attempt, App *app)
{
    g_strfreev(app->terms);
    app->terms = g_strdupv(attempt->terms);
    g_free(app->filter_error);
    app->filter_error = g_strdup(attempt->error);
}

static void attempt_clear(FilterAttempt *attempt)
{
    g_free(attempt->text);
    g_strfreev(attempt->terms);
    g_free(attempt->error);
}

static GPtrArray *runs_of_view(const App *app)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func(open_run_unref);
    const ViewModelOps *model_ops = app->view->model_ops;
    for (guint i = 0; model_ops && model_ops->compares && i < app->compared->len; i++)
        g_ptr_array_add(runs, open_run_ref(app->compared->pdata[i]));
    if (model_ops && !model_ops->compares && app->run)
        g_ptr_array_add(runs, open_run_ref(app->run));
    return runs;
}

static bool is_of_view(const Refresh *refresh, const App *app)
{
    g_autoptr(GPtrArray) runs = runs_of_view(app);
    bool same = refresh && refresh->view == app->view && refresh->runs->len == runs->len;
    for (guint i = 0; same && i < runs->len; i++)
        same = refresh->runs->pdata[i] == runs->pdata[i];
    return same;
}

static Refresh *refresh_new(const App *app)
{
    Refresh *refresh = g_new0(Refresh, 1);
    refresh->view = app->view;
    refresh->runs = runs_of_view(app);
    refresh->problem = g_strdupv(app->problem);
    refresh->options = refresh->problem ? (RankOptions){.problem = refresh->problem}
                                        : options_for_ranking(app->options);
    refresh->options.metric = app->metric;
    refresh->filter = attempt_start(app);
    refresh->started = clock_now();
    refresh->had_new_data = app->outdated;
    for (guint i = 0; i < refresh->runs->len; i++)
        refresh->partial |= ((const OpenRun *)refresh->runs->pdata[i])->loading;
    return refresh;
}

static void refresh_free(Refresh *refresh)
{
    g_ptr_array_unref(refresh->runs);
    g_strfreev(refresh->problem);
    attempt_clear(&refresh->filter);
    g_clear_error(&refresh->rank_error);
    g_free(refresh);
}

static void publish(App *app, Refresh *refresh)
{
    attempt_report(&refresh->filter, app);
    app->next_load = clock_now() + (clock_now() - refresh->started) * backoff_factor;
    g_clear_pointer(&self.shown, refresh_free);
    self.shown = refresh;
}

/* Ranks with the user's options, or with the defaults if those do not apply. Only the first error
 * is kept. An empty run gives no error, since it has no names yet for the options to refer to. */
static Ranking *rank(Refresh *refresh, const Table *table)
{
    GError **error = refresh->rank_error ? NULL : &refresh->rank_error;
    refresh->rank_error_table = refresh->rank_error ? refresh->rank_error_table : table;
    Ranking *ranking = table_size(table) ? ranking_new(table, &refresh->options, error) : NULL;
    return ranking ? ranking : ranking_new(table, &(RankOptions){0}, NULL);
}

static bool try_model(void *data, GStrv terms, GError **error)
{
    const Refresh *refresh = data;
    return refresh->view->model_ops->compute(refresh->model, refresh->rankings, terms, error);
}

static void compute(void *data)
{
    Refresh *refresh = data;
    for (guint i = 0; i < refresh->runs->len && !cancel_asked(); i++) {
        const OpenRun *open_run = refresh->runs->pdata[i];
        guint first;
        g_ptr_array_find(refresh->runs, open_run, &first);
        if (!refresh->rankings[first]) {
            refresh->new_rankings[i] = rank(refresh, open_run->table);
            refresh->rankings[i] = refresh->new_rankings[i];
        }
        refresh->rankings[i] = refresh->rankings[first];
    }
    if (!cancel_asked())
        attempt_run(&refresh->filter, try_model, refresh);
}

/* Shows the error. A split or a metric that was chosen for one run is dropped at the first run to
 * which it cannot apply. */
static void report_rank_error(App *app, const Refresh *refresh)
{
    app_show_error(app, refresh->rank_error);
    if (refresh->partial || !refresh->rank_error_table->run->ok)
        return;
    g_autoptr(Split) split =
        ranking_choose_split(refresh->rank_error_table, &refresh->options, NULL);
    if (split ? !app->metric : !app->problem)
        return;
    if (split)
        app_set_metric(app, NULL);
    else
        app_set_problem(app, NULL);
    app_show_message(app, "Back to each run's own %s: %s", split ? "metric" : "problem",
                     refresh->rank_error->message);
}

static void end_refresh(App *app, void *data, bool cancelled)
{
    Refresh *refresh = data;
    bool wanted = !cancelled && !app->stale && is_of_view(refresh, app);
    if (wanted)
        refresh->view->model_ops->apply(app, refresh->model);
    g_clear_pointer(&refresh->model, refresh->view->model_ops->free);
    for (guint i = 0; i < refresh->runs->len; i++) {
        if (wanted && refresh->new_rankings[i])
            open_run_set_ranking(refresh->runs->pdata[i], refresh->new_rankings[i],
                                 &refresh->options);
        else
            g_clear_pointer(&refresh->new_rankings[i], ranking_free);
        open_run_release(refresh->runs->pdata[i]);
    }
    if (!wanted) {
        app->outdated |= refresh->had_new_data;
        refresh_free(refresh);
        return;
    }
    if (refresh->rank_error)
        report_rank_error(app, refresh);
    self.awaited = false;
    publish(app, refresh);
}

static void start_refresh(App *app, Refresh *refresh)
{
    refresh->model = refresh->view->model_ops->begin(app);
    for (guint i = 0; i < refresh->runs->len; i++)
        refresh->rankings[i] =
            open_run_ranking(open_run_hold(refresh->runs->pdata[i]), &refresh->options);
    task_start(&self.task, compute, end_refresh, refresh);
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
    /* Another view may rank a run again, which frees the ranking that this one was showing. */
    if (self.shown && !is_of_view(self.shown, app)) {
        g_clear_pointer(&self.shown, refresh_free);
        app->stale = true;
    }
    app->stale |= !self.shown && !self.task && !self.halted;
    if (app->stale) {
        self.halted = false;
        task_cancel(self.task);
    } else if (!app->outdated || self.halted || clock_now() < app->next_load) {
        return false;
    }
    g_autoptr(GPtrArray) runs = runs_of_view(app);
    /* Only one task runs at a time, so that a burst of keys does not start a burst of threads. */
    if (self.task && runs->len && app->stale)
        task_await(app, self.task);
    if (self.task && runs->len)
        return false;

    Refresh *refresh = refresh_new(app);
    self.awaited = app->stale && runs->len;
    app->stale = app->outdated = false;
    if (runs->len) {
        start_refresh(app, refresh);
    } else {
        attempt_run(&refresh->filter, try_view, app);
        publish(app, refresh);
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
        attempt_report(&self.shown->filter, app);
        app_set_problem(app, g_strdupv(self.shown->problem));
        app->metric = self.shown->options.metric;
        if (app->view->model_ops->undo)
            app->view->model_ops->undo();
    }
    self.awaited = app->stale = false;
}

void view_refresh_close(void)
{
    g_clear_pointer(&self.shown, refresh_free);
}
