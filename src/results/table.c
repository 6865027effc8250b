#include "results/table.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "results/dictionary.h"

/* A layout is an array of these. It says which parameters a row has, and in what order. */
typedef struct {
    guint32 param, flags;
} LayoutEntry;

struct TableIndex {
    GHashTable *values;      /* maps a binding without flags to its index in the column's values */
    GPtrArray *layouts;      /* of GBytes, distinct */
    GHashTable *layout_ids;  /* maps the same GBytes to their indices */
    guint32 last_layout;     /* tried first, since most rows have the layout of the row before */
    GHashTable *costs;       /* maps each row that has costs to a GBytes of them */
    GArray *entries, *cells; /* scratch, of LayoutEntry and of TableCell */
};

static void param_column_free(void *data)
{
    ParamColumn *column = data;
    g_array_unref(column->values);
    g_array_unref(column->cells);
    g_free(column);
}

static void metric_column_free(void *data)
{
    MetricColumn *column = data;
    g_array_unref(column->cells);
    g_free(column);
}

Table *table_new(Run *run)
{
    Table *table = g_new0(Table, 1);
    table->run = run;
    table->rows = g_array_new(false, true, sizeof(Row));
    table->params = g_ptr_array_new_with_free_func(param_column_free);
    table->metrics = g_ptr_array_new_with_free_func(metric_column_free);
    table->samples = g_array_new(false, false, sizeof(double));
    table->index = g_new0(struct TableIndex, 1);
    table->index->values = dictionary_new();
    table->index->layouts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    table->index->layout_ids = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    table->index->costs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    table->index->entries = g_array_sized_new(false, false, sizeof(LayoutEntry), 1);
    table->index->cells = g_array_new(false, false, sizeof(TableCell));
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    run_free(table->run);
    g_array_unref(table->rows);
    g_ptr_array_unref(table->params);
    g_ptr_array_unref(table->metrics);
    g_array_unref(table->samples);
    g_hash_table_unref(table->index->costs);
    g_hash_table_unref(table->index->values);
    g_hash_table_unref(table->index->layout_ids);
    g_ptr_array_unref(table->index->layouts);
    g_array_unref(table->index->entries);
    g_array_unref(table->index->cells);
    g_free(table->index);
    g_free(table);
}

int table_find_param(const Table *table, const char *name)
{
    for (int i = 0; i < (int)table->params->len; i++) {
        if (g_str_equal(table_param(table, i)->param.name, name))
            return i;
    }
    return -1;
}

Value table_value_named(const Table *table, size_t row, const char *name)
{
    int param = table_find_param(table, name);
    return param < 0 ? value_missing() : table_value(table, row, param);
}

int table_find_metric(const Table *table, const char *name)
{
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (g_str_equal(table_metric(table, i)->name, name))
            return i;
    }
    return -1;
}

static guint32 find_or_add_param(Table *table, const char *interned)
{
    for (int i = 0; i < (int)table->params->len; i++) {
        if (table_param(table, i)->param.name == interned)
            return i;
    }
    ParamColumn *column = g_new0(ParamColumn, 1);
    column->param.name = interned;
    column->values = g_array_set_size(g_array_new(false, true, sizeof(Value)), 1);
    column->cells = g_array_set_size(g_array_new(false, true, sizeof(guint32)), table->rows->len);
    g_ptr_array_add(table->params, column);
    return table->params->len - 1;
}

static MetricColumn *find_or_add_metric(Table *table, const char *interned)
{
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (table_metric(table, i)->name == interned)
            return table->metrics->pdata[i];
    }
    MetricColumn *column = g_new0(MetricColumn, 1);
    column->name = interned;
    column->cells = g_array_set_size(g_array_new(false, false, sizeof(double)), table->rows->len);
    for (guint row = 0; row < table->rows->len; row++)
        g_array_index(column->cells, double, row) = NAN;
    g_ptr_array_add(table->metrics, column);
    return column;
}

TableCell table_make_cell(Table *table, const Binding *binding)
{
    TableCell cell = {find_or_add_param(table, binding->param.name), binding->param.flags, 0};
    ParamColumn *column = table->params->pdata[cell.param];
    column->param.flags |= cell.flags;
    if (binding->value.type == VALUE_MISSING)
        return cell;

    Binding key = {{binding->param.name, 0}, binding->value};
    cell.value = dictionary_find(table->index->values, &key);
    if (!cell.value) {
        cell.value = column->values->len;
        g_array_append_val(column->values, key.value);
        dictionary_add(table->index->values, &key, cell.value);
    }
    return cell;
}

static bool is_last_layout(const struct TableIndex *index, size_t size)
{
    if (!index->layouts->len)
        return false;
    size_t last_size;
    const void *last = g_bytes_get_data(index->layouts->pdata[index->last_layout], &last_size);
    return size == last_size && (!size || memcmp(last, index->entries->data, size) == 0);
}

static guint32 find_or_add_layout(struct TableIndex *index, const TableCell *cells, int count)
{
    g_array_set_size(index->entries, count);
    for (int i = 0; i < count; i++)
        g_array_index(index->entries, LayoutEntry, i) =
            (LayoutEntry){cells[i].param, cells[i].flags};
    size_t size = count * sizeof(LayoutEntry);
    if (is_last_layout(index, size))
        return index->last_layout;

    g_autoptr(GBytes) layout = g_bytes_new(index->entries->data, size);
    void *id;
    if (!g_hash_table_lookup_extended(index->layout_ids, layout, NULL, &id)) {
        id = GUINT_TO_POINTER(index->layouts->len);
        g_ptr_array_add(index->layouts, g_bytes_ref(layout));
        g_hash_table_insert(index->layout_ids, layout, id);
    }
    index->last_layout = GPOINTER_TO_UINT(id);
    return index->last_layout;
}

/* A column keeps spare cells past its last row, because growing it for each row is slow. */
static void make_room(GArray *cells, guint size)
{
    if (cells->len < size)
        g_array_set_size(cells, size | 0xff);
}

static void append_row(Table *table)
{
    guint size = table->rows->len + 1;
    g_array_set_size(table->rows, size);
    for (int i = 0; i < (int)table->params->len; i++)
        make_room(table_param(table, i)->cells, size);
    for (int i = 0; i < (int)table->metrics->len; i++)
        make_room(table_metric(table, i)->cells, size);
}

static void put_params(Table *table, size_t row, const TableCell *cells, int count)
{
    for (int i = 0; i < (int)table->params->len; i++)
        g_array_index(table_param(table, i)->cells, guint32, row) = 0;
    for (int i = 0; i < count; i++) {
        const ParamColumn *column = table->params->pdata[cells[i].param];
        g_array_index(column->cells, guint32, row) = cells[i].value;
    }
}

static void put_metrics(Table *table, size_t row, const Result *result)
{
    for (int i = 0; i < (int)table->metrics->len; i++)
        g_array_index(table_metric(table, i)->cells, double, row) = NAN;
    for (int i = 0; i < result->metric_count; i++) {
        MetricColumn *column = find_or_add_metric(table, result->metrics[i].name);
        g_array_index(column->cells, double, row) = result->metrics[i].value;
    }
}

static guint32 sample_room(guint32 count, bool rounded_up)
{
    return rounded_up ? (1U << g_bit_storage(count)) - 1 : count;
}

/* A row that outgrows its space moves to the end, with room up to the next power of two. A result
 * that grows by one sample at a time therefore wastes little memory. */
static void put_samples(Table *table, Row *row, const Result *result)
{
    guint32 count = result->sample_count;
    guint32 room = sample_room(row->sample_count, row->samples_have_room);
    if (count > room) {
        row->samples_have_room = row->sample_count > 0;
        row->first_sample = table->samples->len;
        g_array_set_size(table->samples,
                         row->first_sample + sample_room(count, row->samples_have_room));
    }
    row->sample_count = count;
    if (count)
        memcpy(&g_array_index(table->samples, double, row->first_sample), result->samples,
               count * sizeof(double));
}

/* Interns a field if it is a string. Interning takes a lock and a hash, so this first tries the
 * previous row's string, which is usually the same. */
static inline void intern_field(FieldType type, void *field, const void *previous_field)
{
    if (type != FIELD_TEXT && type != FIELD_WORDS)
        return;
    const char **text = field;
    const char *previous = *(const char *const *)previous_field;
    if (*text)
        *text = previous && g_str_equal(*text, previous) ? previous : text_intern(*text);
}

static void put_fields(Table *table, size_t row, const Result *result)
{
    static const Row empty;
    Row *to = &g_array_index(table->rows, Row, row);
    const Row *previous = row ? to - 1 : &empty;
#define PUT_FIELD(name, c_type, type)                                                              \
    to->name = result->name;                                                                       \
    intern_field(type, &to->name, &previous->name);
    RESULT_FIELDS(PUT_FIELD)
}

static void put_costs(Table *table, size_t row, const Result *result)
{
    GHashTable *costs = table->index->costs;
    if (result->cost_count)
        g_hash_table_insert(costs, GSIZE_TO_POINTER(row),
                            g_bytes_new(result->costs, result->cost_count * sizeof(double)));
    else if (g_hash_table_size(costs))
        g_hash_table_remove(costs, GSIZE_TO_POINTER(row));
}

void table_put_cells(Table *table, size_t row, const Result *result, const TableCell *cells,
                     int count)
{
    g_assert(row <= table_size(table));
    if (row == table_size(table))
        append_row(table);
    Row *to = &g_array_index(table->rows, Row, row);
    put_fields(table, row, result);
    to->layout = find_or_add_layout(table->index, cells, count);
    put_params(table, row, cells, count);
    put_metrics(table, row, result);
    put_samples(table, to, result);
    put_costs(table, row, result);
    table->revision++;
}

void table_put(Table *table, size_t row, const Result *result)
{
    const Point *point = result->point;
    GArray *cells = g_array_set_size(table->index->cells, point->count);
    for (int i = 0; i < point->count; i++)
        g_array_index(cells, TableCell, i) = table_make_cell(table, &point->bindings[i]);
    table_put_cells(table, row, result, (const TableCell *)cells->data, point->count);
}

const double *table_samples(const Table *table, size_t row)
{
    const Row *of = table_row(table, row);
    return of->sample_count ? &g_array_index(table->samples, double, of->first_sample) : NULL;
}

const double *table_costs(const Table *table, size_t row, size_t *count)
{
    GBytes *costs = g_hash_table_lookup(table->index->costs, GSIZE_TO_POINTER(row));
    *count = costs ? g_bytes_get_size(costs) / sizeof(double) : 0;
    return costs ? g_bytes_get_data(costs, NULL) : NULL;
}

Result table_result(const Table *table, size_t row)
{
    const Row *from = table_row(table, row);
    Result result = {.samples = table_samples(table, row), .sample_count = (int)from->sample_count};
    size_t cost_count;
    result.costs = table_costs(table, row, &cost_count);
    result.cost_count = (int)cost_count;
#define GET_FIELD(name, c_type, type) result.name = from->name;
    RESULT_FIELDS(GET_FIELD)
    return result;
}

Point *table_point(const Table *table, size_t row)
{
    size_t size;
    const LayoutEntry *entries =
        g_bytes_get_data(table->index->layouts->pdata[table_row(table, row)->layout], &size);
    Point *point = point_new((int)(size / sizeof(LayoutEntry)));
    for (int i = 0; i < point->count; i++) {
        int param = (int)entries[i].param;
        point->bindings[i].param = (Param){table_param(table, param)->param.name, entries[i].flags};
        point->bindings[i].value = table_value(table, row, param);
    }
    return point;
}
