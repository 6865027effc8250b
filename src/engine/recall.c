#include "engine/recall.h"

#include <math.h>

#include "db/follower.h"

enum { MOST_RUNS = 4 };

static double cost_of_row(const Plan *plan, const Table *table, size_t row, const Point *point)
{
    g_autoptr(GArray) metrics = metrics_new();
    for (guint i = 0; plan->spec->tuning->objective && i < table->metrics->len; i++)
        metrics_set(metrics, table_metric(table, (int)i)->name,
                    table_metric_value(table, row, (int)i));
    return method_cost(plan->spec, point, table_row(table, row)->time_ms, metrics);
}

static void add_run(Lessons *lessons, const Plan *plan, History *history, int64_t run)
{
    g_autoptr(Table) table = history_load_table(history, run, NULL);
    for (size_t row = 0; table && row < table_size(table); row++) {
        g_autoptr(Point) point =
            table_row(table, row)->status == STATUS_OK ? table_point(table, row) : NULL;
        double cost = point ? cost_of_row(plan, table, row, point) : NAN;
        if (!isnan(cost))
            lessons_add(lessons, run, point, cost);
    }
}

void recall_lessons(Lessons *lessons, const Plan *plan, History *history, const Run *run)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, NULL);
    for (guint i = runs ? runs->len : 0, used = 0; i-- > 0 && used < MOST_RUNS;) {
        const Run *earlier = runs->pdata[i];
        if (earlier->id < run->id && earlier->ok && earlier->ended <= run->started &&
            !run_state_is_live(earlier->state) && g_str_equal(earlier->name, run->name)) {
            add_run(lessons, plan, history, earlier->id);
            used++;
        }
    }
}
