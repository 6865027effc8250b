#include "export/t4.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/json.h"

static const char *invalidity(Status status)
{
    switch (status) {
    case STATUS_OK:
        return "correct";
    case STATUS_BUILD_FAILED:
        return "compile";
    case STATUS_TIMEOUT:
        return "timeout";
    case STATUS_WRONG:
        return "correctness";
    case STATUS_SKIPPED:
        return "constraints";
    default:
        return "runtime";
    }
}

static void append_measurement(GString *out, const char *name, double value, const char *unit)
{
    if (!isfinite(value))
        return;
    g_string_append(out, out->str[out->len - 1] == '[' ? "{" : ", {");
    json_put_text(out, "name", name);
    json_put_value(out, "value", value_float(value));
    json_put_text(out, "unit", unit);
    g_string_append_c(out, '}');
}

static void append_result(GString *out, const Ranking *ranking, size_t index)
{
    const Table *table = ranking->table;
    const Row *row = table_row(table, index);
    g_autoptr(Point) point = table_point(table, index);
    result_append_params(g_string_append(out, "{\"configuration\": "), point);
    json_append_numbers(g_string_append(out, ", \"times\": {\"runtimes\": "),
                        table_samples(table, index), row->sample_count);
    json_put_text(g_string_append_c(out, '}'), "invalidity", invalidity(row->status));
    json_put_value(out, "correctness", value_int(row->status == STATUS_OK));
    g_string_append(out, ", \"measurements\": [");
    append_measurement(out, "time", row->time_ms, "ms");
    for (int i = 0; i < (int)table->metrics->len; i++)
        append_measurement(out, table_metric(table, i)->name, table_metric_value(table, index, i),
                           "");
    json_append_text(g_string_append(out, "], \"objectives\": ["), ranking_objective(ranking));
    g_string_append(out, "]}");
}

void t4_write(FILE *out, const Ranking *ranking, const GArray *rows)
{
    fputs("{\"schema_version\": \"1.0.0\", \"metadata\": {\"timeunit\": \"milliseconds\"}, "
          "\"results\": [",
          out);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        if (table_row(ranking->table, select_at(rows, i))->status == STATUS_BUILT)
            continue;
        append_result(g_string_assign(line, line->len ? ",\n" : "\n"), ranking, select_at(rows, i));
        fputs(line->str, out);
    }
    fputs("\n]}\n", out);
}
