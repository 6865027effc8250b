#include "export/export.h"

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/cancel.h"

/* As in a filter, a parameter keeps its name, and another column of that name gets a dot first. A
 * metric comes before a built-in column in the same way. */
static void add_column(TableWriter *writer, const Table *table, const Column *column)
{
    g_autoptr(GString) name = g_string_new(column->name);
    if (column->kind != COLUMN_OF_PARAM && table_find_param(table, column->name) >= 0)
        g_string_prepend_c(name, '.');
    if (column->kind == COLUMN_BUILTIN && table_find_metric(table, column->name) >= 0)
        g_string_prepend_c(name, '.');
    table_writer_add_column(writer, name->str);
}

void export_csv(FILE *out, const Ranking *ranking, const GArray *rows)
{
    g_autoptr(GArray) columns = result_columns(ranking, IN_CSV);
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_CSV);
    for (guint i = 0; i < columns->len; i++)
        add_column(writer, ranking->table, column_at(columns, i));
    for (guint i = 0; i < rows->len && !ferror(out) && !cancel_asked(); i++) {
        table_writer_put_cells(writer, columns, ranking, select_at(rows, i));
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}
