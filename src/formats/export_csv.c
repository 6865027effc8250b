#include "formats/export.h"

#include "analysis/select.h"
#include "base/cancel.h"

/* As in a filter, a parameter keeps its name and a built-in of the same name takes a dot. */
static void add_builtin_column(Sheet *sheet, const Table *table, const char *name)
{
    g_autofree char *unique = g_strconcat(table_find_param(table, name) < 0 ? "" : ".", name, NULL);
    sheet_add_column(sheet, unique);
}

static void put_row(Sheet *sheet, const Table *table, size_t row)
{
    const Row *result = table_row(table, row);
    for (int i = 0; i < (int)table->params->len; i++)
        sheet_put_value(sheet, table_value(table, row, i));
    sheet_put_number(sheet, result->time_ms);
    sheet_put_text(sheet, status_name(result->status));
    sheet_put_numbers(sheet, table_samples(table, row), result->sample_count);
    for (int i = 0; i < (int)table->metrics->len; i++)
        sheet_put_number(sheet, table_metric_value(table, row, i));
    sheet_end_row(sheet);
}

void export_csv(FILE *out, const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autoptr(Sheet) sheet = sheet_new(out, FORMAT_CSV);
    for (int i = 0; i < (int)table->params->len; i++)
        sheet_add_column(sheet, table_param(table, i)->param.name);
    add_builtin_column(sheet, table, "time_ms");
    add_builtin_column(sheet, table, "status");
    add_builtin_column(sheet, table, "samples_ms");
    for (int i = 0; i < (int)table->metrics->len; i++)
        add_builtin_column(sheet, table, table_metric(table, i)->name);
    for (guint i = 0; i < rows->len && !ferror(out) && !cancel_asked(); i++)
        put_row(sheet, table, select_at(rows, i));
    sheet_finish(sheet);
}
