#include "engine/recall.h"

#include <math.h>

#include "db/follower.h"
#include "db/past.h"
#include "search/race.h"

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
        /* One that looks faster than a race's finalists was mostly just lucky. */
        bool finalist = table_row(table, row)->stage == STAGE_FINALIST;
        if (!isnan(cost))
            lessons_add(lessons, run, point, finalist ? cost / RACE_CONTENTION : cost);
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

void tried_free(Tried *tried)
{
    g_clear_pointer(&tried->point, point_free);
    g_free(tried);
}

static void free_queue(void *queue)
{
    g_queue_free_full(queue, (GDestroyNotify)tried_free);
}

static void add_tried(GHashTable *by_problem, uint64_t problem, Tried tried)
{
    GQueue *queue = g_hash_table_lookup(by_problem, &problem);
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(by_problem, g_memdup2(&problem, sizeof problem), queue);
    }
    g_queue_push_tail(queue, g_memdup2(&tried, sizeof tried));
}

GHashTable *recall_tried(const Plan *plan, History *history, int64_t run, GError **error)
{
    g_autoptr(GArray) outcomes = history_get_outcomes(history, run, error);
    g_autoptr(Table) table =
        outcomes && outcomes->len ? history_load_table(history, run, error) : NULL;
    if (!outcomes || (outcomes->len && !table))
        return NULL;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < outcomes->len; i++)
        g_hash_table_add(by_key, &g_array_index(outcomes, Outcome, i));
    GHashTable *by_problem = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_queue);
    for (size_t row = 0; table && row < table_size(table); row++) {
        g_autoptr(Point) point = table_point(table, row);
        uint64_t key = point_key(point);
        const Outcome *outcome = g_hash_table_lookup(by_key, &key);
        if (g_hash_table_remove(by_key, &key))
            add_tried(by_problem, split_problem_key(plan->split, point),
                      (Tried){key, point_copy(point), outcome->cost});
    }
    return by_problem;
}
