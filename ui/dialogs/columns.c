#include "ui/dialogs/columns.h"

#include "analysis/result_columns.h"
#include "ui/widgets/menu.h"

static const char own_objective[] = "as the run was ranked";

static ResultsTable *edited;

static bool is_shown(const char *name)
{
    return !results_table_hides(edited, name);
}

static void toggle(App *app, const char *name)
{
    results_table_toggle_column(edited, name);
    app->stale = true;
}

void columns_choose(App *app, ResultsTable *results)
{
    static const Menu menu = {"Columns", toggle, is_shown};
    const Table *table = results->ranking->table;
    edited = results;
    menu_open(app, &menu);
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        bool problem = split_is_problem(results->ranking->split, column->param.name);
        if (column->values->len > 2)
            menu_add(column->param.name, problem ? "problem" : "config", false);
    }
    for (int i = 0; i < (int)table->metrics->len; i++)
        menu_add(table_metric(table, i)->name, "metric", false);
    g_autoptr(GArray) columns = result_columns(results->ranking, IN_TUI);
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = column_at(columns, i);
        if (column->help)
            menu_add(column->title, column->help, false);
    }
}

static void rank_by(App *app, const char *name)
{
    app_set_metric(app, name == own_objective ? NULL : name);
}

void columns_choose_metric(App *app, const Ranking *ranking)
{
    static const Menu menu = {"Rank by", rank_by, NULL};
    const Table *table = ranking->table;
    menu_open(app, &menu);
    menu_add(own_objective, NULL, true);
    menu_add("time", "less is better", app->metric && ranking->metric < 0);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        const char *name = table_metric(table, i)->name;
        menu_add(name, objective_guess(name).maximise ? "more is better" : "less is better",
                 app->metric && i == ranking->metric);
    }
}
