#include "ui/loader.h"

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
    const Ranking *rankings[MOST_COMPARED + 1];
    Ranking *made[MOST_COMPARED]; /* those that the watches lacked */
    GError *misfit;               /* why the options do not fit one of the runs */
    const Table *unfit;           /* that run's */
} Load;

static struct {
    Load *shown; /* the last that was taken; or NULL */
    Errand *errand;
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
    GPtrArray *watches = g_ptr_array_new_with_free_func(watch_unref);
    const Drafting *drafting = app->view->drafting;
    for (guint i = 0; drafting && drafting->compares && i < app->compared->len; i++)
        g_ptr_array_add(watches, watch_ref(app->compared->pdata[i]));
    if (drafting && !drafting->compares && app->run)
        g_ptr_array_add(watches, watch_ref(app->run));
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
        load->partial |= ((const Watch *)load->watches->pdata[i])->loading;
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
    return load->view->drafting->work_out(load->draft, load->rankings, terms, error);
}

static void work_out(void *data)
{
    Load *load = data;
    for (guint i = 0; i < load->watches->len && !cancel_asked(); i++) {
        const Watch *watch = load->watches->pdata[i];
        guint first;
        g_ptr_array_find(load->watches, watch, &first);
        if (!load->rankings[first])
            load->rankings[i] = load->made[i] = rank(load, watch->table);
        load->rankings[i] = load->rankings[first];
    }
    if (!cancel_asked())
        trial_run(&load->filter, try_draft, load);
}

/* A split or a metric that was chosen for one run is given up at the first that it cannot fit. */
static void report_misfit(App *app, const Load *load)
{
    app_complain(app, load->misfit);
    if (load->partial || !load->unfit->run->ok)
        return;
    g_autoptr(Split) split = ranking_choose_split(load->unfit, &load->options, NULL);
    if (split ? !app->metric : !app->problem)
        return;
    if (split)
        app_set_metric(app, NULL);
    else
        app_set_problem(app, NULL);
    app_say(app, "Back to each run's own %s: %s", split ? "metric" : "problem",
            load->misfit->message);
}

static void end_load(App *app, void *data, bool cancelled)
{
    Load *load = data;
    bool wanted = !cancelled && !app->stale && is_of_view(load, app);
    if (wanted)
        load->view->drafting->take(app, load->draft);
    g_clear_pointer(&load->draft, load->view->drafting->free);
    for (guint i = 0; i < load->watches->len; i++) {
        if (wanted && load->made[i])
            watch_set_ranking(load->watches->pdata[i], load->made[i], &load->options);
        else
            g_clear_pointer(&load->made[i], ranking_free);
        watch_release(load->watches->pdata[i]);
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
    load->draft = load->view->drafting->begin(app);
    for (guint i = 0; i < load->watches->len; i++)
        load->rankings[i] = watch_ranking(watch_hold(load->watches->pdata[i]), &load->options);
    errand_start(&self.errand, work_out, end_load, load);
    if (self.awaited)
        errand_await(app, self.errand);
}

static bool try_view(void *data, GStrv terms, GError **error)
{
    App *app = data;
    return !app->view->load || app->view->load(app, terms, error);
}

bool loader_step(App *app)
{
    /* Another view may rank a run anew, and so free what this one was showing. */
    if (self.shown && !is_of_view(self.shown, app)) {
        g_clear_pointer(&self.shown, load_free);
        app->stale = true;
    }
    app->stale |= !self.shown && !self.errand && !self.halted;
    if (app->stale) {
        self.halted = false;
        errand_cancel(self.errand);
    } else if (!app->outdated || self.halted || clock_now() < app->next_load) {
        return false;
    }
    g_autoptr(GPtrArray) watches = watches_of_view(app);
    /* One at a time, so that a burst of keys does not start a burst of threads. */
    if (self.errand && watches->len && app->stale)
        errand_await(app, self.errand);
    if (self.errand && watches->len)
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

bool loader_is_ready(const App *app)
{
    return is_of_view(self.shown, app);
}

bool loader_is_partial(const App *app)
{
    return loader_is_ready(app) && self.shown->partial;
}

bool loader_is_awaited(const App *app)
{
    return self.errand && (self.awaited || app->stale);
}

void loader_cancel(App *app)
{
    errand_cancel(self.errand);
    self.halted = !loader_is_ready(app);
    if (!self.halted) {
        app_set_filter(app, self.shown->filter.text);
        trial_report(&self.shown->filter, app);
        app_set_problem(app, g_strdupv(self.shown->problem));
        app->metric = self.shown->options.metric;
        if (app->view->drafting->undo)
            app->view->drafting->undo();
    }
    self.awaited = app->stale = false;
}

void loader_close(void)
{
    g_clear_pointer(&self.shown, load_free);
}
