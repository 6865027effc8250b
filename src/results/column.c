#include "results/column.h"

#include "base/json.h"
#include "base/number.h"

static int by_place(const void *left, const void *right, void *data)
{
    const Column *a = left;
    const Column *b = right;
    ColumnUse use = *(ColumnUse *)data;
    return a->places[use] - b->places[use];
}

static const char *title_for_use(const Column *column, ColumnUse use)
{
    if (use == IN_TUI && column->tui_title)
        return column->tui_title;
    if ((use == IN_TUI || use == IN_TEXT) && column->title)
        return column->title;
    return column->name;
}

GArray *columns_for_use(const Column *all, size_t count, ColumnUse use)
{
    GArray *columns = g_array_new(false, false, sizeof(Column));
    for (size_t i = 0; i < count; i++) {
        Column column = all[i];
        column.title = title_for_use(&column, use);
        if (column.places[use])
            g_array_append_val(columns, column);
    }
    g_array_sort_with_data(columns, by_place, &use);
    return columns;
}

bool column_is(const Column *column, const char *name)
{
    return column->kind == COLUMN_BUILTIN && g_strcmp0(column->name, name) == 0;
}

bool column_equal(const Column *a, const Column *b)
{
    return a->kind == b->kind && a->index == b->index && g_strcmp0(a->name, b->name) == 0;
}

void column_format(const CellRef *at, CellText *cell)
{
    if (at->column->format) {
        at->column->format(at, cell);
        return;
    }
    Value value = column_value(at);
    if (value.type != VALUE_MISSING)
        value_append(cell->text, value);
    else if (cell->in_tui)
        g_string_append(cell->text, NO_VALUE);
}

void column_append_json(const CellRef *at, GString *out)
{
    if (at->column->write) {
        at->column->write(at, out, true);
        return;
    }
    Value value = column_value(at);
    json_append_value(out, value.type == VALUE_MISSING ? value_none() : value);
}

void column_write_numbers(GString *out, const double *numbers, size_t count, bool json)
{
    if (json) {
        json_append_numbers(out, numbers, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        number_append(g_string_append(out, i ? " " : ""), numbers[i]);
}

typedef struct {
    const Value *values;
    bool descending;
} ValueOrder;

static int by_value(const void *left, const void *right, void *data)
{
    const ValueOrder *order = data;
    Value a = order->values[*(const guint32 *)left];
    Value b = order->values[*(const guint32 *)right];
    if (a.type == VALUE_MISSING || b.type == VALUE_MISSING)
        return (a.type == VALUE_MISSING) - (b.type == VALUE_MISSING);
    return order->descending ? value_compare(b, a) : value_compare(a, b);
}

GArray *column_sort_values(const Value *values, guint count, bool descending)
{
    GArray *indices = g_array_sized_new(false, false, sizeof(guint32), count);
    g_array_set_size(indices, count);
    for (guint32 i = 0; i < count; i++)
        g_array_index(indices, guint32, i) = i;
    g_array_sort_with_data(indices, by_value, &(ValueOrder){values, descending});
    return indices;
}
