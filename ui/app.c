#include "ui/app.h"

#include "base/error.h"
#include "base/units.h"
#include "cli/launch.h"
#include "formats/import.h"
#include "ui/terms.h"

/* In seconds. An engine that dies commits nothing, so runs are also read again by the clock. */
static const double reread_interval = 1;
/* After a load, new data waits this many times as long. So a large run leaves time for the keys,
 * and is not ranked again after each slice that is read. */
static const double rest_factor = 5;

static bool holds_results(const char *path)
{
    if (import_is_named_like_results(path))
        return true;
    g_autoptr(Table) table =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? import_file(path, NULL, NULL) : NULL;
    return table != NULL;
}

/* Sorts the operands into `specs` and at most two `runs`. A file of results is run -1 if it is the
 * first operand, and so on. */
static bool read_operands(App *app, GStrvBuilder *specs, int64_t runs[2], GError **error)
{
    int count = 0;
    for (GStrv operand = app->options->operands; *operand; operand++) {
        g_autoptr(GError) unknown = NULL;
        int64_t run = source_is_named_like_spec(*operand)
                          ? 0
                          : history_find_run(app->history, *operand, &unknown);
        if (unknown && holds_results(*operand))
            run = app->options->operands - operand - 1;
        if (run && count == 2)
            return fail_input(error, "%s: at most two runs can be opened at once", *operand);
        if (run)
            runs[count++] = run;
        else if (!unknown || g_file_test(*operand, G_FILE_TEST_EXISTS))
            g_strv_builder_add(specs, *operand);
        else
            return fail_input(error, "%s", unknown->message);
    }
    return true;
}

static bool open_operands(App *app, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int64_t runs[2] = {0};
    if (!read_operands(app, builder, runs, error))
        return false;
    g_auto(GStrv) specs = g_strv_builder_end(builder);
    if (*specs) {
        app->source = source_new(specs, app->options, error);
        app->view = &mesh_view;
        if (!app->source)
            return false;
    } else if (app->options->start) {
        return fail_input(error, "--start needs a spec to run");
    }
    if (!runs[0])
        return true;
    app->view = runs[1] ? &compare_view : &results_view;
    return app_open_run(app, runs[1] ? runs[1] : runs[0], error) &&
           (!runs[1] || app_compare(app, runs[0], runs[1], error));
}

static void free_watch(void *watch)
{
    watch_free(watch);
}

App *app_new(const Options *options, GError **error)
{
    g_autoptr(App) app = g_new0(App, 1);
    app->options = options;
    app->metric = options->metric;
    app->further = g_ptr_array_new_with_free_func(free_watch);
    app->view = &history_view;
    app->terms = g_new0(char *, 1);
    app_set_terms(app, options->run.filters);
    g_autofree char *path = history_default_path(options->db);
    app->history = history_open(path, HISTORY_READ, error);
    if (!app->history || !open_operands(app, error))
        return NULL;
    if (app->view == &results_view && watch_is_live(app->run))
        app->view = &live_view;
    return g_steal_pointer(&app);
}

void app_free(App *app)
{
    g_clear_pointer(&app->source, source_free);
    g_clear_pointer(&app->run, watch_free);
    g_clear_pointer(&app->base, watch_free);
    g_clear_pointer(&app->other, watch_free);
    g_ptr_array_unref(app->further);
    g_clear_pointer(&app->history, history_free);
    g_clear_pointer(&app->page, page_free);
    g_clear_pointer(&app->prompt, prompt_free);
    g_strfreev(app->problem);
    g_strfreev(app->terms);
    g_free(app->filter);
    g_free(app->filter_error);
    g_free(app->filter_before);
    g_free(app->message);
    g_free(app);
}

static bool open_watch(App *app, Watch **watch, int64_t run, GError **error)
{
    if (*watch && watch_run(*watch)->id == run)
        return true;
    Watch *opened = run < 0 ? watch_new_file(app->options->operands[-run - 1], run, error)
                            : watch_new(app->history, run, error);
    if (!opened)
        return false;
    g_clear_pointer(watch, watch_free);
    *watch = opened;
    app->stale = true;
    return true;
}

static void follow_run(App *app, Watch *watch, bool changed, bool due)
{
    if (!watch || !(changed || watch->loading || (due && watch_is_live(watch))))
        return;
    g_autoptr(GError) error = NULL;
    if (!watch_read(watch, &error))
        app_complain(app, error);
    app->outdated = true;
}

/* A newer run takes the place of one that nobody chose and nobody is looking at. */
static void follow_last_run(App *app)
{
    if (app->run && (app->run_chosen || watch_is_live(app->run) || app->view == &results_view))
        return;
    int64_t last = history_find_run(app->history, NULL, NULL);
    if (last)
        open_watch(app, &app->run, last, NULL);
}

void app_follow(App *app)
{
    bool changed = history_changed(app->history) || app->changes == 0;
    bool due = clock_now() - app->last_read >= reread_interval;
    if (changed || due)
        app->last_read = clock_now();
    app->changes += changed;
    app->outdated |= changed;
    follow_run(app, app->run, changed, due);
    follow_run(app, app->base, changed, due);
    follow_run(app, app->other, changed, due);
    for (guint i = 0; i < app->further->len; i++)
        follow_run(app, app->further->pdata[i], changed, due);
    if (changed)
        follow_last_run(app);
}

bool app_load(App *app)
{
    double start = clock_now();
    if (!app->stale && !(app->outdated && start >= app->next_load))
        return false;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = filter_split_line(app->filter, &error);
    g_clear_pointer(&app->filter_error, g_free);
    if (terms && app->view->load(app, terms, &error)) {
        g_strfreev(app->terms);
        app->terms = g_steal_pointer(&terms);
    } else {
        app->filter_error = g_strdup(error->message);
        if (!app->view->load(app, app->terms, NULL))
            app->view->load(app, NULL, NULL);
    }
    app->stale = app->outdated = false;
    app->next_load = clock_now() + (clock_now() - start) * rest_factor;
    return true;
}

void app_show(App *app, const View *view)
{
    app_show_page(app, NULL);
    app->view = view;
    app->stale = true;
}

void app_show_page(App *app, Page *page)
{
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

void app_set_filter(App *app, const char *text)
{
    char *copy = g_strstrip(g_strdup(text));
    g_free(app->filter);
    app->filter = copy;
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
    return open_watch(app, &app->run, run, error);
}

bool app_compare(App *app, int64_t base, int64_t other, GError **error)
{
    g_ptr_array_set_size(app->further, 0);
    app->stale = true;
    return open_watch(app, &app->base, base, error) && open_watch(app, &app->other, other, error);
}

bool app_compare_also(App *app, int64_t run, GError **error)
{
    Watch *watch = NULL;
    if (!open_watch(app, &watch, run, error))
        return false;
    g_ptr_array_add(app->further, watch);
    return true;
}

static void rank(App *app, Watch *watch, bool options_changed)
{
    RankOptions options = options_for_ranking(app->options);
    if (app->problem)
        options = (RankOptions){.problem = app->problem};
    options.metric = app->metric;
    g_autoptr(GError) error = NULL;
    if (watch && !watch_rank(watch, &options, options_changed, &error))
        app_complain(app, error);
}

const Ranking *app_rank(App *app, Watch *watch)
{
    rank(app, watch, false);
    return watch->ranking;
}

static void rank_anew(App *app)
{
    rank(app, app->run, true);
    rank(app, app->base, true);
    rank(app, app->other, true);
    for (guint i = 0; i < app->further->len; i++)
        rank(app, app->further->pdata[i], true);
    app->stale = true;
}

void app_set_problem(App *app, GStrv problem)
{
    g_strfreev(app->problem);
    app->problem = problem;
    rank_anew(app);
}

void app_set_metric(App *app, const char *metric)
{
    app->metric = metric;
    rank_anew(app);
}

bool app_start_run(App *app, GStrv extra, GError **error)
{
    g_auto(GStrv) terms = filter_split_line(app->filter, error);
    if (!terms)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "run");
    source_add_words(app->source, terms, builder);
    if (extra)
        g_strv_builder_addv(builder, (const char **)extra);
    g_auto(GStrv) args = g_strv_builder_end(builder);

    int64_t run = launch_detached((const char *const *)args, error);
    if (!run || !app_open_run(app, run, error))
        return false;
    app->started = run;
    app_show(app, &live_view);
    return true;
}

/* The history is open only for reading, so that looking at one never makes or changes it. */
static History *open_for_writing(const App *app, GError **error)
{
    return history_open(history_path(app->history), HISTORY_WRITE, error);
}

bool app_request(App *app, int64_t run, Request request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(History) history = open_for_writing(app, &error);
    if (history && history_request(history, run, request, &error))
        return true;
    app_complain(app, error);
    return false;
}

void app_tag(App *app, int64_t run, const char *tag)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(History) history =
        history_check_tag(tag, &error) ? open_for_writing(app, &error) : NULL;
    if (history && history_tag_run(history, run, tag, &error))
        app_say(app, "Run %" G_GINT64_FORMAT " is tagged %s", run, tag);
    else
        app_complain(app, error);
}
