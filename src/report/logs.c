#include "report/logs.h"

#include "analysis/result_columns.h"
#include "base/json.h"
#include "base/units.h"
#include "base/words.h"

/* Appends nothing if `text` is empty. */
static void append_section(GString *out, const char *before, const char *text)
{
    if (!text || !*text)
        return;
    g_string_append_printf(out, "%s%s%s", before, text, g_str_has_suffix(text, "\n") ? "" : "\n");
}

static void print_build(FILE *out, Format format, const Build *build)
{
    g_autofree char *took = units_format_time(build->wall_ms);
    g_autofree char *title = g_strdup_printf("build: %s, %s%s", status_name(build->status), took,
                                             build->cached ? ", from the cache" : "");
    g_autoptr(GString) text = g_string_new(NULL);
    append_section(text, "$ ", build->command);
    append_section(text, "", build->log);
    format_print_line(out, format, EMPHASIS_FAINT, title);
    format_print_block(out, format, text->str);
}

static void print_attempt(FILE *out, Format format, const Attempt *attempt, guint number)
{
    g_autofree char *took = units_format_time(attempt->wall_ms);
    g_autofree char *title = g_strdup_printf(
        "execution %u (%s): %s, exit status %d, %s", number, phase_name(attempt->phase),
        status_name(attempt->status), attempt->exit_status, took);
    g_autoptr(GString) text = g_string_new(NULL);
    append_section(text, "$ ", attempt->command);
    append_section(text, "", attempt->out);
    append_section(text, "[standard error]\n", attempt->err);
    for (guint i = 0; i < attempt->artifacts->len; i++)
        append_section(text, "[artifact] ", attempt->artifacts->pdata[i]);
    format_print_line(out, format, EMPHASIS_FAINT, title);
    format_print_block(out, format, text->str);
}

void logs_print(FILE *out, Format format, const Table *table, size_t row, const ResultLogs *logs)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *label = point_label(point, table->run->stem ? table->run->stem : "");
    g_autofree char *outcome = result_outcome(table_row(table, row));
    g_autofree char *title = g_strjoin("  ", label, outcome, NULL);
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(out, format, EMPHASIS_STRONG, title);
    if (logs->build)
        print_build(out, format, logs->build);
    for (guint i = 0; i < logs->attempts->len; i++)
        print_attempt(out, format, logs->attempts->pdata[i], i + 1);
}

static void append_attempt(GString *out, const Attempt *attempt)
{
    json_put_text(out, "phase", phase_name(attempt->phase));
    json_put_text(out, "status", status_name(attempt->status));
    json_put_text(out, "command", attempt->command);
    json_put_text(out, "dir", attempt->dir);
    json_put_value(out, "exit_status", value_int(attempt->exit_status));
    json_put_value(out, "wall_ms", value_float(attempt->wall_ms));
    json_append_key(out, "artifacts");
    json_append_texts(out, words_lend(attempt->artifacts));
    json_put_text(out, "stdout", attempt->out);
    json_put_text(out, "stderr", attempt->err);
}

void logs_append_json(GString *out, const ResultLogs *logs)
{
    json_append_key(out, "build");
    g_string_append(out, logs->build ? "{" : "null");
    if (logs->build) {
        json_put_text(out, "status", status_name(logs->build->status));
        json_put_text(out, "command", logs->build->command);
        json_put_value(out, "cached", value_bool(logs->build->cached));
        json_put_text(out, "log", logs->build->log);
        g_string_append_c(out, '}');
    }
    g_string_append(out, ", \"attempts\": [");
    for (guint i = 0; i < logs->attempts->len; i++) {
        append_attempt(g_string_append(out, i ? ", {" : "{"), logs->attempts->pdata[i]);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}
