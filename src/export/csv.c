#include "export/export.h"

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/cancel.h"

/* As in a filter, a parameter keeps its name, and another column of that name gets a dot first. */
static void add_column(TableWriter *writer, const Table *table, const Column *column)
{
    bool clashes = column->kind != COLUMN_OF_PARAM && table_find_param(table, column->name) >= 0;
    g_autofree char *name = g_strconcat(clashes ? "." : "", column->name, NULL);
    table_writer_add_column(writer, name);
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
