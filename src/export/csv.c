#include "export/export.h"

#include "analysis/select.h"
#include "base/cancel.h"

/* As in a filter, a parameter keeps its name and a built-in of the same name takes a dot. */
static void add_builtin_column(TableWriter *writer, const Table *table, const char *name)
{
    g_autofree char *unique = g_strconcat(table_find_param(table, name) < 0 ? "" : ".", name, NULL);
    table_writer_add_column(writer, unique);
}

static void put_row(TableWriter *writer, const Table *table, size_t row)
{
    const Row *result = table_row(table, row);
    for (int i = 0; i < (int)table->params->len; i++)
        table_writer_put_value(writer, table_value(table, row, i));
    table_writer_put_number(writer, result->time_ms);
    table_writer_put_text(writer, status_name(result->status));
    table_writer_put_numbers(writer, table_samples(table, row), result->sample_count);
    for (int i = 0; i < (int)table->metrics->len; i++)
        table_writer_put_number(writer, table_metric_value(table, row, i));
    table_writer_end_row(writer);
}

void export_csv(FILE *out, const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_CSV);
    for (int i = 0; i < (int)table->params->len; i++)
        table_writer_add_column(writer, table_param(table, i)->param.name);
    add_builtin_column(writer, table, "time_ms");
    add_builtin_column(writer, table, "status");
    add_builtin_column(writer, table, "samples_ms");
    for (int i = 0; i < (int)table->metrics->len; i++)
        add_builtin_column(writer, table, table_metric(table, i)->name);
    for (guint i = 0; i < rows->len && !ferror(out) && !cancel_asked(); i++)
        put_row(writer, table, select_at(rows, i));
    table_writer_finish(writer);
}
