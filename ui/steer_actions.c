#include "ui/steer_actions.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/words.h"
#include "core/steer.h"
#include "plan/bounds.h"
#include "ui/run_actions.h"
#include "ui/task.h"

enum { FIRST_OFFER = 50 };

typedef struct {
    const char *path;
    int64_t run;
    int budget;
    GStrv bounds;
    Run *steered; /* as it is afterwards */
    GError *error;
} SteerTask;

bool steer_action_applies(const App *app)
{
    return app_run_is_recorded(app) && steer_is_possible(open_run_record(app->run));
}

static void work(void *data)
{
    SteerTask *task = data;
    Steering steering = {task->budget, (const char **)task->bounds};
    if (!steer_search(task->path, task->run, steering, &task->error))
        return;
    g_autoptr(History) history = history_open(task->path, HISTORY_READ, &task->error);
    task->steered = history ? history_get_run(history, task->run, &task->error) : NULL;
}

static char *make_command(const App *app, const SteerTask *task, bool resumes)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "kbench", resumes ? "resume" : "steer");
    words_add_printf(words, "%" PRId64, task->run);
    if (task->budget) {
        words_add(words, "--budget");
        words_add_printf(words, "%d", task->budget);
    } else {
        words_add(words, task->bounds && *task->bounds ? NULL : "--no-bounds");
        words_add_all(words, (const char **)task->bounds);
    }
    return app_make_command(app, words_lend(words));
}

static void end(App *app, void *data, bool cancelled G_GNUC_UNUSED)
{
    g_autofree SteerTask *task = data;
    g_auto(GStrv) bounds = task->bounds;
    g_autoptr(Run) run = task->steered;
    g_autoptr(GError) error = task->error;
    if (!run) {
        app_show_error(app, error);
        return;
    }
    bool has_ended = !run_state_is_live(run->state);
    g_autofree char *state = steer_describe(run);
    app_show_message(app, "Run %" PRId64 ": %s%s", run->id, state,
                     has_ended && bounds ? ". Press + to search on" : "");
    app->message_command = make_command(app, task, has_ended && !bounds);
    if (has_ended && !bounds)
        run_action_resume(app, run->id);
}

static void start(App *app, int budget, GStrv bounds)
{
    SteerTask *task = g_new(SteerTask, 1);
    *task = (SteerTask){history_path(app->history), open_run_record(app->run)->id, budget,
                        .bounds = g_strdupv(bounds)};
    named_task_start(app, "Steering the search", work, end, task);
}

static void set_budget(App *app, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options =
        options_parse((const char *[]){"--budget", text, NULL}, FOR_STEER, &error);
    if (options)
        start(app, options->run.search.budget, NULL);
    else
        app_show_error(app, error);
}

void steer_action_ask_budget(App *app, const char *key G_GNUC_UNUSED)
{
    const Run *run = open_run_record(app->run);
    int budget = bounds_budget(run, BUDGET_AUTO);
    int64_t now = budget == BUDGET_AUTO ? (int)MAX(run->results, FIRST_OFFER) : budget;
    g_autofree char *offer = g_strdup_printf("%" PRId64, MIN(now * 2, G_MAXINT));
    app_ask_text(app, "Search on until this many configs a problem:", offer, set_budget);
}

void steer_action_set_bounds(App *app, const char *key G_GNUC_UNUSED)
{
    if (*app->terms || run_fact(open_run_record(app->run), FACT_BOUNDS))
        start(app, 0, app->terms);
    else
        app_show_message(app, "Type a filter with / first, such as BM>=32; B then keeps the search "
                              "within it");
}
