#include "ui/app.h"

#include "base/error.h"
#include "base/units.h"
#include "ui/terms.h"

/* In seconds. An engine that dies commits nothing, so runs are also read again by the clock. */
static const double reread_interval = 1;

App *app_new(const Options *options, GError **error)
{
    g_autoptr(App) app = g_new0(App, 1);
    app->options = options;
    app->metric = options->metric;
    app->compared = g_ptr_array_new_with_free_func(watch_unref);
    app->view = &history_view;
    app->terms = g_new0(char *, 1);
    app_set_terms(app, options->run.filters);
    g_autofree char *path = history_default_path(options->db);
    app->history = history_open(path, HISTORY_READ, error);
    return app->history ? g_steal_pointer(&app) : NULL;
}

void app_free(App *app)
{
    g_clear_pointer(&app->source, source_free);
    g_clear_pointer(&app->run, watch_unref);
    g_ptr_array_unref(app->compared);
    g_clear_pointer(&app->history, history_free);
    g_clear_pointer(&app->page, page_free);
    g_clear_pointer(&app->prompt, prompt_free);
    g_strfreev(app->problem);
    g_strfreev(app->terms);
    g_free(app->filter);
    g_free(app->filter_error);
    g_free(app->filter_before);
    g_free(app->question);
    g_free(app->message);
    g_free(app);
}

/* A run that is open already is shared. */
static Watch *get_watch(App *app, int64_t run, GError **error)
{
    if (app->run && watch_run(app->run)->id == run)
        return watch_ref(app->run);
    for (guint i = 0; i < app->compared->len; i++) {
        if (watch_run(app->compared->pdata[i])->id == run)
            return watch_ref(app->compared->pdata[i]);
    }
    return run < 0 ? watch_new_file(app->options->operands[-run - 1], run, error)
                   : watch_new(app->history, run, error);
}

static bool open_run(App *app, int64_t run, GError **error)
{
    Watch *watch = get_watch(app, run, error);
    if (!watch)
        return false;
    g_clear_pointer(&app->run, watch_unref);
    app->run = watch;
    return true;
}

static bool is_deleted(const App *app, int64_t id)
{
    g_autoptr(GPtrArray) runs = history_list_runs(app->history, NULL);
    for (guint i = 0; runs && i < runs->len; i++) {
        if (((const Run *)runs->pdata[i])->id == id)
            return false;
    }
    return runs != NULL;
}

/* Says whether more can be read at once. */
static bool follow_run(App *app, Watch *watch, bool changed, bool due)
{
    watch->behind |= changed || (due && watch_is_live(watch));
    if (watch->holds || !(watch->behind || watch->loading))
        return false;
    bool was_loading = watch->loading;
    g_autoptr(GError) error = NULL;
    int64_t run = watch_run(watch)->id;
    bool read = watch_read(watch, &error);
    if (!read && is_deleted(app, run)) {
        app_forget_run(app, run);
        app_say(app, "Run %" G_GINT64_FORMAT " has been deleted", run);
        return true;
    }
    if (!read)
        app_complain(app, error);
    app->outdated = true;
    if (was_loading && !watch->loading)
        app->next_load = 0;
    return watch->loading;
}

/* A newer run takes the place of one that nobody chose and nobody is looking at. */
static void follow_last_run(App *app)
{
    bool studied = app->view == &results_view || app->view == &insight_view;
    if (app->run && (app->run_chosen || watch_is_live(app->run) || studied))
        return;
    int64_t last = history_find_run(app->history, NULL, NULL);
    if (last)
        open_run(app, last, NULL);
}

bool app_follow(App *app)
{
    bool changed = history_changed(app->history) || app->changes == 0;
    bool due = clock_now() - app->last_read >= reread_interval;
    if (changed || due)
        app->last_read = clock_now();
    app->changes += changed;
    app->outdated |= changed;
    if (changed)
        follow_last_run(app);
    /* A copy, since a run that is gone leaves the app's. */
    g_autoptr(GPtrArray) watches = g_ptr_array_new_with_free_func(watch_unref);
    if (app->run)
        g_ptr_array_add(watches, watch_ref(app->run));
    for (guint i = 0; i < app->compared->len; i++) {
        if (app->compared->pdata[i] != app->run)
            g_ptr_array_add(watches, watch_ref(app->compared->pdata[i]));
    }
    bool more = false;
    for (guint i = 0; i < watches->len; i++)
        more |= follow_run(app, watches->pdata[i], changed, due);
    return more;
}

void app_show(App *app, const View *view)
{
    app_show_page(app, NULL);
    app_drop_question(app);
    app->view = view;
    app->stale = true;
}

void app_show_page(App *app, Page *page)
{
    errand_cancel(g_steal_pointer(&app->page_errand));
    g_clear_pointer(&app->page, page_free);
    app->page = page;
}

void app_say(App *app, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_free(app->message);
    app->message = g_strdup_vprintf(format, args);
    app->message_style = STYLE_BOLD;
    va_end(args);
}

void app_complain(App *app, const GError *error)
{
    app_say(app, "%s", error->message);
    app->message_style = STYLE_BAD;
}

void app_ask(App *app, const char *label, const char *offer, AnswerFunc *on_answer)
{
    app->prompt = prompt_new(label, offer);
    app->on_answer = on_answer;
}

void app_pose(App *app, const Key *answers, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_free(app->question);
    app->question = g_strdup_vprintf(format, args);
    app->choices = answers;
    va_end(args);
}

bool app_is_asking(const App *app)
{
    return app->prompt || app->choices;
}

void app_drop_question(App *app)
{
    if (!app->filter_before)
        g_clear_pointer(&app->prompt, prompt_free);
    g_clear_pointer(&app->question, g_free);
    app->choices = NULL;
}

void app_set_filter(App *app, const char *text)
{
    char *copy = g_strstrip(g_strdup(text));
    g_free(app->filter);
    app->filter = copy;
    g_clear_pointer(&app->filter_error, g_free);
    app->stale = true;
}

void app_set_terms(App *app, GStrv terms)
{
    g_autofree char *line = terms_to_line(terms);
    app_set_filter(app, line);
}

bool app_open_run(App *app, int64_t run, GError **error)
{
    app->run_chosen = true;
    return open_run(app, run, error);
}

void app_forget_run(App *app, int64_t run)
{
    if (app->run && watch_run(app->run)->id == run) {
        g_clear_pointer(&app->run, watch_unref);
        app->run_chosen = false;
        if (app->view == &results_view)
            app_drop_question(app);
        follow_last_run(app);
    }
    for (guint i = app->compared->len; i-- > 0;) {
        if (watch_run(app->compared->pdata[i])->id == run)
            g_ptr_array_remove_index(app->compared, i);
    }
    if (app->compared->len == 1)
        g_ptr_array_set_size(app->compared, 0);
    if (app->started == run)
        app->started = 0;
    app->stale = true;
}

bool app_compare(App *app, const int64_t *runs, int count, GError **error)
{
    g_autoptr(GPtrArray) watches = g_ptr_array_new_with_free_func(watch_unref);
    for (int i = 0; i < count; i++) {
        Watch *watch = get_watch(app, runs[i], error);
        if (!watch)
            return false;
        g_ptr_array_add(watches, watch);
    }
    g_ptr_array_unref(app->compared);
    app->compared = g_steal_pointer(&watches);
    app_show(app, &compare_view);
    return true;
}

void app_set_problem(App *app, GStrv problem)
{
    g_strfreev(app->problem);
    app->problem = problem;
    app->stale = true;
}

void app_set_metric(App *app, const char *metric)
{
    app->metric = metric;
    app->stale = true;
}
