#include "analysis/select.h"

#include "analysis/order.h"
#include "analysis/result_columns.h"

typedef struct {
    const Table *table;
    int param_count;
    CellRef *cells; /* one for each column. The parameters come first, in the table's order */
} FilterSource;

/* An expression reads several parameters in every row, so those are read without a call. */
static Value look_up(const void *context, size_t row, int index)
{
    const FilterSource *source = context;
    if (index < source->param_count)
        return table_value(source->table, row, index);
    CellRef *at = &source->cells[index];
    at->row = row;
    return column_value(at);
}

Filter *select_filter_new(const GArray *columns, const char *const *terms, GError **error)
{
    g_autofree FilterColumn *names = g_new(FilterColumn, columns->len);
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = column_at(columns, i);
        names[i] = (FilterColumn){column->name, column->kind != COLUMN_OF_PARAM, column->is_time};
    }
    return filter_new(terms, names, (int)columns->len, error);
}

/* Tests the terms on one parameter once for each of its values, rather than for each row. */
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
static guint find_matches(const Ranking *ranking, const GArray *columns, Filter *filter,
                          bool *matches)
{
    for (size_t row = 0, size = ranking->size; row < size; row++)
        matches[row] = true;
    if (filter_is_empty(filter))
        return ranking->size;
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        if (filter_reads_column(filter, i))
            rule_out_by_value(ranking, filter, i, matches);
    }
    g_autofree CellRef *cells = g_new(CellRef, columns->len);
    for (guint i = 0; i < columns->len; i++)
        cells[i] = (CellRef){column_at(columns, i), ranking, 0};
    FilterSource source = {ranking->table, (int)ranking->table->params->len, cells};
    /* Testing in the table's own order reads each column straight through. */
    guint count = 0;
    for (size_t row = 0, size = ranking->size; row < size; row++) {
        if (!matches[row])
            continue;
        matches[row] = filter_matches(filter, look_up, &source, row);
        count += matches[row];
    }
    return count;
}

GArray *select_rows(const Ranking *ranking, const char *const *terms, GError **error)
{
    g_autoptr(GArray) columns = result_columns(ranking, IN_FILTER);
    g_autoptr(Filter) filter = select_filter_new(columns, terms, error);
    if (!filter)
        return NULL;
    g_autofree bool *matches = g_new0(bool, ranking->size);
    guint count = find_matches(ranking, columns, filter, matches);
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

/* Returns a sort key for each of a parameter's values. */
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

void select_sort_by_param(const Table *table, GArray *rows, int param, bool descending)
{
    g_autofree uint64_t *by_cell = keys_by_cell(table_param(table, param), descending);
    g_autofree uint64_t *keys = g_new(uint64_t, rows->len);
    for (guint i = 0; i < rows->len; i++)
        keys[i] = by_cell[table_cell(table, select_at(rows, i), param)];
    order_by_keys((guint32 *)rows->data, keys, rows->len);
}

static void sort_by_number(CellRef at, GArray *rows, bool descending)
{
    double (*number)(const CellRef *) = at.column->number;
    guint32 *selected = (guint32 *)rows->data;
    guint count = rows->len;
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++) {
        at.row = selected[i];
        keys[i] = order_key(number(&at), descending);
    }
    order_by_keys(selected, keys, count);
}

static void sort_by_value(CellRef at, GArray *rows, bool descending)
{
    g_autofree Value *values = g_new(Value, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        at.row = select_at(rows, i);
        values[i] = at.column->value(&at);
    }
    g_autoptr(GArray) order = column_sort_values(values, rows->len, descending);
    g_autoptr(GArray) unsorted = g_array_copy(rows);
    for (guint i = 0; i < rows->len; i++)
        g_array_index(rows, guint32, i) = select_at(unsorted, select_at(order, i));
}

void select_sort(const Ranking *ranking, GArray *rows, const Column *column, bool descending)
{
    CellRef at = {column, ranking, 0};
    if (column->kind == COLUMN_OF_PARAM)
        select_sort_by_param(ranking->table, rows, column->index, descending);
    else if (column->number)
        sort_by_number(at, rows, descending);
    else
        sort_by_value(at, rows, descending);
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
