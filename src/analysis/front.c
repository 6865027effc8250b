#include "analysis/front.h"

#include "analysis/pareto.h"
#include "analysis/select.h"
#include "base/error.h"

typedef struct {
    int count;
    int columns[MOST_OBJECTIVES + 1];
    bool maximise[MOST_OBJECTIVES + 1];
} FrontAxes;

static bool find_axes(FrontAxes *axes, const Ranking *ranking, GError **error)
{
    *axes = (FrontAxes){1, {ranking->metric}, {ranking->objective.maximise}};
    Objectives own = run_objectives(ranking->table->run);
    for (int i = 0; i < own.count; i++) {
        int column;
        if (!objective_find_column(own.all[i], ranking->table, &column))
            return fail_work(error, "there is no Pareto front: no result has %s",
                             objective_name(own.all[i]));
        if (column == ranking->metric)
            continue;
        axes->columns[axes->count] = column;
        axes->maximise[axes->count++] = own.all[i].maximise;
    }
    return axes->count > 1 ||
           fail_input(error, "--pareto needs a second objective: list them in the spec, or name "
                             "one with --metric");
}

static void add_front(GArray *front, const Ranking *ranking, const FrontAxes *axes,
                      const guint32 *rows, size_t count)
{
    g_autofree double *costs = g_new(double, count * axes->count);
    for (size_t i = 0; i < count; i++) {
        bool competes = ranking->rank[rows[i]] &&
                        !row_has_flag(table_row(ranking->table, rows[i]), FLAG_LOWER_BOUND);
        for (int j = 0; j < axes->count; j++) {
            double value = objective_value(ranking->table, rows[i], axes->columns[j]);
            costs[i * axes->count + j] = !competes ? NAN : axes->maximise[j] ? -value : value;
        }
    }
    g_autoptr(GArray) found = pareto_front(costs, count, axes->count);
    for (guint i = 0; i < found->len; i++)
        g_array_append_val(front, rows[select_at(found, i)]);
}

GArray *front_select(const Ranking *ranking, const GArray *rows, GError **error)
{
    FrontAxes axes;
    if (!find_axes(&axes, ranking, error))
        return NULL;
    GArray *front = g_array_new(false, false, sizeof(guint32));
    for (guint start = 0, end; start < rows->len; start = end) {
        guint32 problem = ranking->problem[select_at(rows, start)];
        for (end = start; end < rows->len && ranking->problem[select_at(rows, end)] == problem;)
            end++;
        add_front(front, ranking, &axes, &g_array_index(rows, guint32, start), end - start);
    }
    return front;
}

const char *front_second_objective(const Ranking *ranking)
{
    FrontAxes axes;
    if (run_objectives(ranking->table->run).count < 2 || !find_axes(&axes, ranking, NULL))
        return NULL;
    return axes.columns[1] == OBJECTIVE_TIME ? "time"
                                             : table_metric(ranking->table, axes.columns[1])->name;
}
