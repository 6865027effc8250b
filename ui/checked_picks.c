#include "ui/checked_picks.h"

#include "analysis/select.h"
#include "core/options.h"
#include "ui/task.h"

typedef struct {
    char *history;
    int64_t run;
    GStrv problem, terms;
    RankOptions rank;
    CoverGoal goal;
    const OutputFormat *format;
    PicksReady *ready;

    Best *best;
    GString *notes;
    GError *error;
} CheckTask;

bool checked_picks_are_needed(const Ranking *ranking, const GArray *rows)
{
    size_t count = rows ? rows->len : ranking->size;
    for (size_t i = 0; ranking->table->run->id > 0 && i < count; i++) {
        if (row_lacks_full_check(table_row(ranking->table, rows ? select_at(rows, i) : i)))
            return true;
    }
    return false;
}

static void keep_note(void *notes, const char *text)
{
    g_string_append_printf(notes, "%s%s", ((GString *)notes)->len ? "; " : "", text);
}

static void check(void *data)
{
    CheckTask *task = data;
    g_autoptr(History) history = history_open(task->history, HISTORY_READ, &task->error);
    Notes notes = {keep_note, task->notes};
    Query query = {.id = task->run,
                   .rank = task->rank,
                   .filters = (const char **)task->terms,
                   .notes = &notes};
    if (history)
        task->best =
            best_choose_checked(history, &query, task->goal, task_own_cancel(), &task->error);
    if (task->best && task->format && task->format->config)
        best_add_selector(&task->best, history, &query, task->format, task_own_cancel(),
                          &task->error);
}

static void end_check(App *app, void *data, bool cancelled)
{
    g_autofree CheckTask *task = data;
    if (cancelled)
        app_show_message(app, "Cancelled the full check");
    else if (task->error)
        app_show_error(app, task->error);
    else if (task->ready)
        task->ready(app, g_steal_pointer(&task->best), task->notes->str);
    else if (task->notes->len)
        app_show_message(app, "%s", task->notes->str);
    best_free(task->best);
    g_string_free(task->notes, true);
    g_clear_error(&task->error);
    g_strfreev(task->terms);
    g_strfreev(task->problem);
    g_free(task->history);
}

bool checked_picks_can_start(App *app)
{
    return named_task_can_start(app, check);
}

void checked_picks_start(App *app, CoverGoal goal, const OutputFormat *format, PicksReady *ready)
{
    if (!checked_picks_can_start(app))
        return;
    CheckTask *task = g_new(CheckTask, 1);
    *task = (CheckTask){
        .history = g_strdup(history_path(app->history)),
        .run = open_run_record(app->run)->id,
        .problem = g_strdupv(app->problem),
        .terms = g_strdupv(app->terms),
        .rank = options_for_ranking(app->options),
        .goal = goal,
        .format = format,
        .ready = ready,
        .notes = g_string_new(NULL),
    };
    if (task->problem)
        task->rank = (RankOptions){.problem = task->problem};
    task->rank.metric = app->metric;
    named_task_start(app, "Checking the picked configs", check, end_check, task);
}
