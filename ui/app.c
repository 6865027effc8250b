#include "ui/app.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "core/run_lookup.h"
#include "mesh/filter_terms.h"
#include "ui/run_actions.h"
#include "ui/task.h"
#include "ui/terminal.h"

/* An engine that dies commits nothing, so live runs are also read again every so many seconds. */
static const double reread_interval = 1;

App *app_new(const Options *options, GError **error)
{
    g_autoptr(App) app = g_new0(App, 1);
    app->options = options;
    app->metric = options->metric;
    app->compared = g_ptr_array_new_with_free_func(open_run_unref);
    app->view = &history_view;
    app->terms = g_new0(char *, 1);
    app_set_terms(app, options->run.filters);
    g_autofree char *path = history_default_path(options->db);
    app->history = history_open(path, HISTORY_READ, error);
    return app->history ? g_steal_pointer(&app) : NULL;
}

void app_free(App *app)
{
    g_clear_pointer(&app->open_spec, open_spec_free);
    g_clear_pointer(&app->run, open_run_unref);
    g_ptr_array_unref(app->compared);
    g_clear_pointer(&app->history, history_free);
    g_clear_pointer(&app->pager, pager_free);
    g_clear_pointer(&app->prompt, prompt_free);
    g_strfreev(app->problem);
    g_strfreev(app->terms);
    g_free(app->filter);
    g_free(app->filter_error);
    g_free(app->filter_before);
    g_free(app->question);
    g_free(app->message_command);
    g_free(app->message);
    g_free(app);
}

/* Returns a new reference to the run, which is shared if it is open already. A negative `run`
 * stands for a file among the operands. */
static OpenRun *acquire_run(App *app, int64_t run, GError **error)
{
    if (app->run && open_run_record(app->run)->id == run)
        return open_run_ref(app->run);
    for (guint i = 0; i < app->compared->len; i++) {
        if (open_run_record(app->compared->pdata[i])->id == run)
            return open_run_ref(app->compared->pdata[i]);
    }
    return run < 0 ? open_run_new_file(app->options->operands[-run - 1], run, error)
                   : open_run_new(app->history, run, error);
}

static bool set_run(App *app, int64_t run, GError **error)
{
    OpenRun *open_run = acquire_run(app, run, error);
    if (!open_run)
        return false;
    g_clear_pointer(&app->run, open_run_unref);
    app->run = open_run;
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

/* Reads one batch of the run's new results. Returns true if more is waiting. */
static bool follow_run(App *app, OpenRun *open_run, bool changed, bool reread_due)
{
    open_run->needs_read |= changed || (reread_due && open_run_is_live(open_run));
    if (open_run->holds || !(open_run->needs_read || open_run->loading))
        return false;
    bool was_loading = open_run->loading;
    g_autoptr(GError) error = NULL;
    int64_t run = open_run_record(open_run)->id;
    bool read = open_run_read(open_run, &error);
    if (!read && is_deleted(app, run)) {
        app_forget_run(app, run);
        app_show_message(app, "Run %" G_GINT64_FORMAT " has been deleted", run);
        return true;
    }
    if (!read)
        app_show_error(app, error);
    app->outdated = true;
    if (was_loading && !open_run->loading)
        app->next_load = 0;
    return open_run->loading;
}

/* Opens the latest run, unless the open run is live, was chosen by the user or is being
 * examined. */
static void follow_last_run(App *app)
{
    bool in_use = app->view == &results_view || app->view == &insight_view;
    if (app->run && (app->run_chosen || open_run_is_live(app->run) || in_use))
        return;
    int64_t last = history_find_run(app->history, NULL, NULL);
    if (last)
        set_run(app, last, NULL);
}

bool app_follow(App *app)
{
    bool changed = history_changed(app->history) || app->changes == 0;
    bool reread_due = clock_now() - app->last_read >= reread_interval;
    if (changed || reread_due)
        app->last_read = clock_now();
    app->changes += changed;
    app->outdated |= changed;
    if (changed)
        follow_last_run(app);
    /* The loop runs over a copy, because a deleted run is removed from the app's list. */
    g_autoptr(GPtrArray) runs_open = g_ptr_array_new_with_free_func(open_run_unref);
    if (app->run)
        g_ptr_array_add(runs_open, open_run_ref(app->run));
    for (guint i = 0; i < app->compared->len; i++) {
        if (app->compared->pdata[i] != app->run)
            g_ptr_array_add(runs_open, open_run_ref(app->compared->pdata[i]));
    }
    bool more = false;
    for (guint i = 0; i < runs_open->len; i++)
        more |= follow_run(app, runs_open->pdata[i], changed, reread_due);
    return more;
}

void app_show(App *app, const View *view)
{
    app_show_pager(app, NULL);
    app_drop_question(app);
    app->view = view;
    app->stale = true;
}

void app_show_pager(App *app, Pager *pager)
{
    task_cancel(g_steal_pointer(&app->pager_task));
    g_clear_pointer(&app->pager, pager_free);
    app->pager = pager;
}

void app_show_message(App *app, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_free(app->message);
    app->message = g_strdup_vprintf(format, args);
    app->message_style = STYLE_BOLD;
    g_clear_pointer(&app->message_command, g_free);
    va_end(args);
}

void app_show_error(App *app, const GError *error)
{
    g_assert(error);
    app_show_message(app, "%s", error->message);
    app->message_style = STYLE_BAD;
}

char *app_make_command(const App *app, const char *const *words)
{
    g_autoptr(GPtrArray) all = words_new();
    words_add_all(all, words);
    if (app->options->db)
        words_add(all, "--db", app->options->db);
    return text_join_words(words_lend(all));
}

void app_copy_command(App *app, const char *command)
{
    terminal_copy(command);
    app_show_message(app, "Copied: %s", command);
}

void app_ask_text(App *app, const char *label, const char *offer, AnswerFunc *on_answer)
{
    app->prompt = prompt_new(label, offer);
    app->on_answer = on_answer;
}

void app_ask_choice(App *app, const Key *answers, const char *format, ...)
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
    g_autofree char *line = filter_terms_to_line(terms);
    app_set_filter(app, line);
}

bool app_open_run(App *app, int64_t run, GError **error)
{
    app->run_chosen = true;
    return set_run(app, run, error);
}

void app_forget_run(App *app, int64_t run)
{
    if (app->run && open_run_record(app->run)->id == run) {
        g_clear_pointer(&app->run, open_run_unref);
        app->run_chosen = false;
        if (app->view == &results_view)
            app_drop_question(app);
        follow_last_run(app);
    }
    for (guint i = app->compared->len; i-- > 0;) {
        if (open_run_record(app->compared->pdata[i])->id == run)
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
    g_autoptr(GPtrArray) runs_open = g_ptr_array_new_with_free_func(open_run_unref);
    for (int i = 0; i < count; i++) {
        OpenRun *open_run = acquire_run(app, runs[i], error);
        if (!open_run)
            return false;
        g_ptr_array_add(runs_open, open_run);
    }
    g_ptr_array_unref(app->compared);
    app->compared = g_steal_pointer(&runs_open);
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

bool app_run_is_recorded(const App *app)
{
    return app->run && !app->run->path;
}

/* The run that the open prompt will tag. */
static int64_t run_to_tag;

static void tag_run(App *app, const char *tag)
{
    if (*tag)
        run_action_tag(app, run_to_tag, tag);
}

void app_tag(App *app, int64_t run)
{
    run_to_tag = run;
    app_ask_text(app, "Tag:", "", tag_run);
}

void app_show_comparison(App *app, const int64_t *runs, int count)
{
    g_autoptr(GError) error = NULL;
    if (!app_compare(app, runs, count, &error))
        app_show_error(app, error);
}

void app_compare_with_previous(App *app, int64_t run)
{
    g_autoptr(GError) error = NULL;
    int64_t base = run_action_origin(run);
    base = base ? base : run_lookup_previous(app->history, run, &error);
    if (base)
        app_show_comparison(app, (int64_t[]){base, run}, 2);
    else if (!error)
        app_show_message(app, "No run comes before run %" G_GINT64_FORMAT " to compare it with",
                         run);
    else
        app_show_error(app, error);
}

void app_add_run_word(GPtrArray *words, const OpenRun *open_run)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, open_run_record(open_run)->id);
    words_add(words, open_run->path ? open_run->path : id);
}

static void add_names(GPtrArray *words, const char *option, GStrv names)
{
    g_autofree char *list = names ? g_strjoinv(",", names) : NULL;
    if (list)
        words_add(words, option, list);
}

/* Adds --problem and --tune, if the user chose them. */
static void app_add_split_words(GPtrArray *words, const App *app)
{
    add_names(words, "--problem", app->problem ? app->problem : app->options->run.problem);
    add_names(words, "--tune", app->problem ? NULL : app->options->run.tune);
}

void app_add_ranking_words(GPtrArray *words, const App *app)
{
    if (app->metric)
        words_add(words, "--metric", app->metric);
    app_add_split_words(words, app);
}

void app_draw_no_run(const App *app, Rect area)
{
    draw_empty(area, "No runs yet",
               app->open_spec ? "Press 1 for the mesh, then r to run it."
                              : "Press 1 to choose a spec, then r to run it.");
}

/* The run that the question on quitting names. */
static int64_t run_to_stop;

static void answer_quit(App *app, const char *key)
{
    g_autoptr(Run) run = key_is(key, "s") ? history_get_run(app->history, run_to_stop, NULL) : NULL;
    if (run && run_state_is_live(run->state))
        run_action_stop_and_quit(app, run_to_stop);
    else if (key_is(key, "s"))
        app_quit_past(app, run_to_stop);
    else
        app->done = key_is(key, "l");
}

/* One engine serves both runs of a comparison, so only the one that was started here counts. */
void app_quit_past(App *app, int64_t stopped)
{
    static const Key answers[] = {
        {"l", "leave it running", NULL, answer_quit, NULL},
        {"s", "stop it", NULL, answer_quit, NULL},
        {"esc", "stay", NULL, answer_quit, NULL},
        {0},
    };
    g_autoptr(GPtrArray) runs = history_list_runs(app->history, NULL);
    const Run *newest = NULL;
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run->id < stopped && run_state_is_live(run->state) &&
            (!run_is_for_comparing(run) || run->id == app->started))
            newest = run;
    }
    app->done = !newest;
    if (!newest)
        return;
    run_to_stop = newest->id;
    app_ask_choice(app, answers,
                   "Run %" G_GINT64_FORMAT " (%s) is still going. Leave it running, or stop it?",
                   newest->id, newest->name);
}

void app_ask_quit(App *app, const char *key G_GNUC_UNUSED)
{
    if (named_task_label()) {
        app_show_message(app, "%s is not done yet: wait, or press esc to cancel it",
                         named_task_label());
        return;
    }
    app_quit_past(app, INT64_MAX);
}
