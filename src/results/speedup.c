#include "results/speedup.h"

#include <math.h>

#include "base/hash.h"

/* Returns a key for each row, which is equal for the rows of one problem. */
static uint64_t *list_problems(const Table *table)
{
    uint64_t *keys = g_new0(uint64_t, table_size(table));
    for (int i = 0; i < (int)table->params->len; i++) {
        if (!split_is_problem(table->run->split, table_param(table, i)->param.name))
            continue;
        for (size_t row = 0; row < table_size(table); row++)
            keys[row] = hash_mix(keys[row], table_cell(table, row, i));
    }
    return keys;
}

void speedup_derive(Table *table)
{
    int metric = table_find_metric(table, METRIC_SPEEDUP);
    if (metric < 0 || !table->run->split)
        return;
    g_autofree uint64_t *problems = list_problems(table);
    g_autoptr(GHashTable) baselines = g_hash_table_new(g_int64_hash, g_int64_equal);
    bool has_baselines = false;
    for (size_t row = 0; row < table_size(table); row++) {
        const Row *result = table_row(table, row);
        if (!row_has_flag(result, FLAG_BASELINE))
            continue;
        has_baselines = true;
        if (result->status == STATUS_OK)
            g_hash_table_insert(baselines, &problems[row], (Row *)result);
    }
    if (!has_baselines)
        return;
    MetricColumn *column = table->metrics->pdata[metric];
    for (size_t row = 0; row < table_size(table); row++) {
        const Row *baseline = g_hash_table_lookup(baselines, &problems[row]);
        const Row *result = table_row(table, row);
        /* The time of a config that was cut off is no measurement. */
        bool is_known =
            baseline && result->status == STATUS_OK && !row_has_flag(result, FLAG_LOWER_BOUND);
        g_array_index(column->cells, double, row) =
            is_known ? baseline->time_ms / result->time_ms : NAN;
    }
    table->revision++;
}
