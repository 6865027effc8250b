#include "ui/try_actions.h"

#include <inttypes.h>

#include "base/words.h"
#include "core/measure_again.h"
#include "core/try.h"
#include "ui/task.h"
#include "ui/views/live.h"
#include "ui/views/results.h"

enum { MOST_LINES = 3 };

typedef struct {
    const char *path;
    int64_t run;
    GStrv filters, changes;
    TryRefusal *on_refusal;
    Tries *tries; /* NULL if they were refused */
    GError *error;
} TryTask;

bool try_action_applies(const App *app, const ResultsTable *results)
{
    return app_run_is_recorded(app) && open_run_record(app->run)->config &&
           results_table_current(results) != NO_ROW && !results->ranking->split->plain;
}

/* The winner of a finished run is named by its problem alone. In a live one it may change. */
GStrv try_action_filters(const Ranking *ranking, guint32 row)
{
    const Table *table = ranking->table;
    bool is_winner = ranking->rank[row] == 1 && !run_state_is_live(table->run->state);
    g_autoptr(Point) point = table_point(table, row);
    int kept = 0;
    for (int i = 0; i < point->count; i++) {
        const char *name = point->bindings[i].param.name;
        bool varies = table_param(table, table_find_param(table, name))->values->len > 2;
        if (varies && (!is_winner || split_is_problem(table->run->split, name)))
            point->bindings[kept++] = point->bindings[i];
    }
    point->count = kept;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_ptr_array_add(points, point);
    return measure_again_filters(points);
}

static TryRequest make_request(int64_t run, GStrv filters, GStrv changes)
{
    return (TryRequest){run, (const char **)filters, (const char **)changes, .around = !changes};
}

char *try_action_command(const App *app, GStrv filters, GStrv changes)
{
    TryRequest request = make_request(open_run_record(app->run)->id, filters, changes);
    g_auto(GStrv) words = try_request_words(&request);
    return app_make_command(app, (const char **)words);
}

static void work(void *data)
{
    TryTask *task = data;
    TryRequest request = make_request(task->run, task->filters, task->changes);
    task->tries = tries_submit(task->path, &request, &task->error);
    if (task->tries)
        tries_await(task->tries, NULL, &task->error);
}

static void show_outcomes(App *app, const TryTask *task)
{
    const GArray *outcomes = tries_outcomes(task->tries);
    const TryOutcome *all = (const void *)outcomes->data;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(outcomes->len, MOST_LINES); i++)
        g_string_append_printf(text, "%s%s", i ? "\n" : "", all[i].text);
    if (outcomes->len > MOST_LINES)
        g_string_append_printf(text, "\nand %u more, none of them better",
                               outcomes->len - MOST_LINES);
    app_show_message(app, "%s", text->str);
    if (all->row == NO_ROW || !tries_ranking(task->tries)->rank[all->row])
        app->message_style = STYLE_BAD;
    if (!app->run || open_run_record(app->run)->id != task->run)
        return;
    app->message_command = try_action_command(app, task->filters, task->changes);
    if (app->pager || app_is_asking(app) || all->row == NO_ROW)
        return;
    if (app->view == &results_view)
        results_view_go_to(app, all->base, all->row);
    else if (app->view == &live_view)
        live_view_go_to(app, all->row);
}

static void end(App *app, void *data, bool cancelled)
{
    g_autofree TryTask *task = data;
    if (!task->error)
        show_outcomes(app, task);
    else if (cancelled && task->tries)
        app_show_message(app, "The try goes on, and its result will join run %" PRId64, task->run);
    else if (!cancelled && !task->tries && task->on_refusal)
        task->on_refusal(app, task->error);
    else
        app_show_error(app, task->error);
    g_clear_pointer(&task->tries, tries_free);
    g_clear_error(&task->error);
    g_strfreev(task->filters);
    g_strfreev(task->changes);
}

void try_action_start(App *app, GStrv filters, GStrv changes, TryRefusal *on_refusal)
{
    TryTask *task = g_new(TryTask, 1);
    *task = (TryTask){history_path(app->history), open_run_record(app->run)->id, g_strdupv(filters),
                      g_strdupv(changes), .on_refusal = on_refusal};
    g_autofree char *what = changes ? g_strjoinv(" ", changes) : g_strdup("the neighbours");
    g_autofree char *label = g_strconcat("Trying ", what, NULL);
    named_task_start(app, label, work, end, task);
}

void try_action_neighbours(App *app, const ResultsTable *results)
{
    g_auto(GStrv) filters = try_action_filters(results->ranking, results_table_current(results));
    try_action_start(app, filters, NULL, NULL);
}
