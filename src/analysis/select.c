#include "analysis/select.h"

#include <math.h>

#include "analysis/order.h"
#include "analysis/summary.h"
#include "mesh/filter.h"

/* A filter's columns are the parameters, then these, then the metrics. */
enum {
    BY_STATUS,
    BY_TIME,
    BY_TIME_MS,
    BY_RANK,
    BY_STAGE,
    BY_DEVICE,
    BY_SUMMARY,
    BUILTIN_COUNT = BY_SUMMARY + SUMMARY_COUNT
};

static const FilterColumn builtins[BUILTIN_COUNT] = {
    {"status", true, false},     {"time", true, true},        {"time_ms", true, true},
    {"rank", true, false},       {"stage", true, false},      {"device", true, false},
    {"time_ms_p50", true, true}, {"time_ms_p90", true, true}, {"time_ms_p95", true, true},
    {"time_ms_p99", true, true}, {"time_ms_avg", true, true},
};

static Value lasting_text(const char *text)
{
    return text ? (Value){.type = VALUE_TEXT, .text = text} : value_missing();
}

static Value known_number(double number)
{
    return isnan(number) ? value_missing() : value_float(number);
}

static Value look_up(const void *context, size_t row, int column)
{
    const Ranking *ranking = context;
    const Table *table = ranking->table;
    int builtin = column - (int)table->params->len;
    if (builtin < 0)
        return table_value(table, row, column);
    if (builtin >= BY_SUMMARY && builtin < BUILTIN_COUNT) {
        Summary summary;
        return known_number(
            summary_of(table, row, -1, &summary) ? summary.values[builtin - BY_SUMMARY] : NAN);
    }
    switch (builtin) {
    case BY_STATUS:
        return lasting_text(status_name(table_row(table, row)->status));
    case BY_TIME:
    case BY_TIME_MS:
        return known_number(table_row(table, row)->time_ms);
    case BY_RANK:
        return ranking->rank[row] ? value_int(ranking->rank[row]) : value_missing();
    case BY_STAGE:
        return lasting_text(stage_name(table_row(table, row)->stage));
    case BY_DEVICE:
        return lasting_text(table_row(table, row)->device);
    default:
        return known_number(table_metric_value(table, row, builtin - BUILTIN_COUNT));
    }
}

static Filter *make_filter(const Table *table, const char *const *terms, GError **error)
{
    g_autofree FilterColumn *columns =
        g_new(FilterColumn, table->params->len + BUILTIN_COUNT + table->metrics->len);
    int count = 0;
    for (int i = 0; i < (int)table->params->len; i++)
        columns[count++] = (FilterColumn){.name = table_param(table, i)->param.name};
    for (int i = 0; i < BUILTIN_COUNT; i++)
        columns[count++] = builtins[i];
    for (int i = 0; i < (int)table->metrics->len; i++)
        columns[count++] = (FilterColumn){table_metric(table, i)->name, .builtin = true};
    return filter_new(terms, columns, count, error);
}

/* A comparison is tested once for each of a parameter's values, and not for each row. */
static void rule_out_by_value(const Ranking *ranking, Filter *filter, int param, bool *matches)
{
    const ParamColumn *column = table_param(ranking->table, param);
    g_autofree bool *allowed = g_new(bool, column->values->len);
    for (guint i = 0; i < column->values->len; i++)
        allowed[i] = filter_allows(filter, param, g_array_index(column->values, Value, i));
    const guint32 *cells = (const guint32 *)column->cells->data;
    for (size_t row = 0, size = ranking->size; row < size; row++)
        matches[row] &= allowed[cells[row]];
}

/* Sets `matches` for each row, and returns how many do. */
static guint find_matches(const Ranking *ranking, Filter *filter, bool *matches)
{
    for (size_t row = 0, size = ranking->size; row < size; row++)
        matches[row] = true;
    if (filter_is_empty(filter))
        return ranking->size;
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        if (filter_reads_column(filter, i))
            rule_out_by_value(ranking, filter, i, matches);
    }
    /* Testing in the table's own order reads each column straight through. */
    guint count = 0;
    for (size_t row = 0; row < ranking->size; row++) {
        matches[row] = matches[row] && filter_matches(filter, look_up, ranking, row);
        count += matches[row];
    }
    return count;
}

GArray *select_rows(const Ranking *ranking, const char *const *terms, GError **error)
{
    g_autoptr(Filter) filter = make_filter(ranking->table, terms, error);
    if (!filter)
        return NULL;
    g_autofree bool *matches = g_new0(bool, ranking->size);
    guint count = find_matches(ranking, filter, matches);
    GArray *rows = g_array_sized_new(false, false, sizeof(guint32), count);
    g_array_set_size(rows, count);
    for (guint i = 0, taken = 0; taken < count; i++) {
        g_array_index(rows, guint32, taken) = ranking->order[i];
        taken += matches[ranking->order[i]];
    }
    return rows;
}

void select_top(const Ranking *ranking, GArray *rows, size_t top)
{
    g_autofree guint32 *taken = g_new0(guint32, ranking->problem_count);
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (ranking->split->plain ? i < top
                                  : ranking->rank[row] && taken[ranking->problem[row]]++ < top)
            g_array_index(rows, guint32, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

static int compare_cells(const void *a, const void *b, void *values)
{
    return value_compare(g_array_index((GArray *)values, Value, *(const guint32 *)a),
                         g_array_index((GArray *)values, Value, *(const guint32 *)b));
}

/* A sort key for each of a column's values. */
static uint64_t *keys_by_cell(const ParamColumn *column, bool descending)
{
    guint32 count = column->values->len;
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(guint32));
    for (guint32 cell = 1; cell < count; cell++)
        g_array_append_val(cells, cell);
    g_array_sort_with_data(cells, compare_cells, column->values);
    uint64_t *keys = g_new(uint64_t, count);
    keys[0] = count;
    for (guint i = 0; i < cells->len; i++)
        keys[g_array_index(cells, guint32, i)] = descending ? cells->len - i : i;
    return keys;
}

static double number_of(const Ranking *ranking, size_t row, SortBy by, int metric)
{
    switch (by) {
    case SORT_RANK:
        return ranking->rank[row] ? (double)ranking->rank[row] : NAN;
    case SORT_TIME:
        return table_row(ranking->table, row)->time_ms;
    case SORT_SPREAD:
        return table_spread(ranking->table, row);
    case SORT_SLOWDOWN:
        return ranking_slowdown(ranking, row);
    default:
        return table_metric_value(ranking->table, row, metric);
    }
}

void select_sort(const Ranking *ranking, GArray *rows, SortBy by, int column, bool descending)
{
    g_autofree uint64_t *by_cell =
        by == SORT_PARAM ? keys_by_cell(table_param(ranking->table, column), descending) : NULL;
    g_autofree uint64_t *keys = g_new(uint64_t, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        keys[i] = by_cell ? by_cell[table_cell(ranking->table, row, column)]
                          : order_key(number_of(ranking, row, by, column), descending);
    }
    order_by_keys((guint32 *)rows->data, keys, rows->len);
}

bool select_varies(const Table *table, const GArray *rows, int param)
{
    for (guint i = 1; i < rows->len; i++) {
        if (table_cell(table, select_at(rows, i), param) !=
            table_cell(table, select_at(rows, 0), param))
            return true;
    }
    return false;
}

static int compare_positions(const void *a, const void *b, void *table)
{
    int64_t first = table_row(table, *(const guint32 *)a)->position;
    int64_t second = table_row(table, *(const guint32 *)b)->position;
    return (first > second) - (first < second);
}

GArray *select_in_mesh_order(const Table *table)
{
    GArray *rows = g_array_sized_new(false, false, sizeof(guint32), table_size(table));
    for (guint32 row = 0; row < table_size(table); row++)
        g_array_append_val(rows, row);
    g_array_sort_with_data(rows, compare_positions, (void *)table);
    return rows;
}
