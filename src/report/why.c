#include "report/why.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/select.h"
#include "base/json.h"
#include "base/number.h"
#include "base/units.h"
#include "report/results.h"

enum { MAX_GROUPS_SHOWN = 20 };

static char *example_of(const Table *table, const FailureGroup *group)
{
    g_autoptr(Point) point = table_point(table, select_at(group->rows, 0));
    return point_describe(point);
}

static void append_rule(GString *text, const FailureGroup *group)
{
    const FailureRule *rule = &group->rule;
    if (rule->text)
        g_string_append_printf(text, "when: %s\nmatches: %zu of %u failures, and %zu %s\n",
                               rule->text, rule->failures, group->rows->len, rule->successes,
                               rule->successes == 1 ? "success" : "successes");
    else
        g_string_append(text, "no rule fits these failures\n");
    if (group->status == STATUS_WRONG)
        g_string_append(text, "a wrong answer is a bug: fix the kernel\n");
    if (group->keep) {
        json_append_text(g_string_append(text, "to leave them out, add under rules:\n  - "),
                         group->keep);
        g_string_append_c(text, '\n');
    }
}

static void print_group(FILE *out, Format format, const WhyReport *report, guint index)
{
    const FailureGroup *group = report->failures->pdata[index];
    const char *command = report->commands->pdata[index];
    const char *error = table_row(report->table, select_at(group->rows, 0))->error;
    g_autofree char *example = example_of(report->table, group);
    g_autofree char *title =
        g_strdup_printf("%u %s%s%s", group->rows->len, status_name(group->status),
                        *group->cause ? ": " : "", group->cause);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "example: %s\n", example);
    if (error && !g_str_equal(error, group->cause))
        g_string_append_printf(text, "error: %s\n", error);
    if (command)
        g_string_append_printf(text, "reproduce: %s\n", command);
    append_rule(text, group);
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(out, format, EMPHASIS_BAD, title);
    format_print_block(out, format, text->str);
}

static char *format_fixed(double number, int decimals, const char *unit)
{
    GString *text = g_string_new(NULL);
    number_append_fixed(text, number, decimals);
    return g_string_free(g_string_append(text, unit), false);
}

static TableWriter *start_table(FILE *out, Format format, const char *const *columns)
{
    TableWriter *writer = table_writer_new(out, format);
    for (; *columns; columns++)
        table_writer_add_column(writer, *columns);
    return writer;
}

static void print_importance(FILE *out, Format format, const GPtrArray *all)
{
    static const char *const columns[] = {"parameter", "share",   "value",
                                          "best time", "vs best", NULL};
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(out, format, EMPHASIS_STRONG,
                      "Each parameter's share of the variation in time");
    g_autoptr(TableWriter) writer = start_table(out, format, columns);
    for (guint i = 0; i < all->len; i++) {
        const Importance *importance = all->pdata[i];
        for (guint j = 0; j < importance->levels->len; j++) {
            const Level *level = &g_array_index(importance->levels, Level, j);
            table_writer_put_text(writer, j ? NULL : importance->name);
            table_writer_take_figure(writer,
                                     j ? NULL : format_fixed(100 * importance->share, 1, "%"));
            table_writer_put_value(writer, level->value);
            table_writer_take_figure(writer, units_format_time(level->best_ms));
            table_writer_take_figure(writer, format_fixed(level->slowdown, 2, "x"));
            table_writer_end_row(writer);
        }
    }
    table_writer_finish(writer);
}

static void print_for_people(FILE *out, Format format, const WhyReport *report)
{
    guint groups = report->failures->len, failed = failures_count(report->failures);
    g_autofree char *run = results_title(report->table->run);
    g_autofree char *title = g_strdup_printf("%s: %u of %zu failed", run, failed, report->points);
    format_print_line(out, format, EMPHASIS_STRONG, title);
    for (guint i = 0; i < MIN(groups, MAX_GROUPS_SHOWN); i++)
        print_group(out, format, report, i);
    if (groups > MAX_GROUPS_SHOWN)
        format_print_line(out, format, EMPHASIS_FAINT, "Rarer causes are listed by --format csv.");
    if (report->importance->len)
        print_importance(out, format, report->importance);
}

static const char *const row_columns[] = {"status",
                                          "cause",
                                          "count",
                                          "rule",
                                          "matched_failures",
                                          "matched_successes",
                                          "keep",
                                          "example",
                                          "reproduce",
                                          "parameter",
                                          "share",
                                          "value",
                                          "best_ms",
                                          "slowdown",
                                          NULL};
enum { GROUP_COLUMNS = 9 };

static void put_groups(TableWriter *writer, const WhyReport *report)
{
    for (guint i = 0; i < report->failures->len; i++) {
        const FailureGroup *group = report->failures->pdata[i];
        g_autofree char *example = example_of(report->table, group);
        table_writer_put_text(writer, status_name(group->status));
        table_writer_put_text(writer, group->cause);
        table_writer_put_value(writer, value_int(group->rows->len));
        table_writer_put_text(writer, group->rule.text);
        table_writer_put_value(writer, value_int((int64_t)group->rule.failures));
        table_writer_put_value(writer, value_int((int64_t)group->rule.successes));
        table_writer_put_text(writer, group->keep);
        table_writer_put_text(writer, example);
        table_writer_put_text(writer, report->commands->pdata[i]);
        table_writer_end_row(writer);
    }
}

/* Each row starts with `skipped` blank cells. */
static void put_levels(TableWriter *writer, const GPtrArray *all, int skipped)
{
    for (guint i = 0; i < all->len; i++) {
        const Importance *importance = all->pdata[i];
        for (guint j = 0; j < importance->levels->len; j++) {
            const Level *level = &g_array_index(importance->levels, Level, j);
            for (int k = 0; k < skipped; k++)
                table_writer_put_value(writer, value_missing());
            table_writer_put_text(writer, importance->name);
            table_writer_put_number(writer, importance->share);
            table_writer_put_value(writer, level->value);
            table_writer_put_number(writer, level->best_ms);
            table_writer_put_number(writer, level->slowdown);
            table_writer_end_row(writer);
        }
    }
}

static void print_json(FILE *out, const WhyReport *report)
{
    fputs("{\"failures\": ", out);
    g_autoptr(TableWriter) groups = table_writer_new(out, FORMAT_JSON);
    for (int i = 0; i < GROUP_COLUMNS; i++)
        table_writer_add_column(groups, row_columns[i]);
    put_groups(groups, report);
    table_writer_finish(groups);
    g_autoptr(GString) shares = g_string_new("{");
    for (guint i = 0; i < report->importance->len; i++) {
        const Importance *importance = report->importance->pdata[i];
        json_put_value(shares, importance->name, value_float(importance->share));
    }
    fprintf(out, ", \"importance\": %s},\n\"values\": ", shares->str);
    g_autoptr(TableWriter) levels = start_table(out, FORMAT_JSON, row_columns + GROUP_COLUMNS);
    put_levels(levels, report->importance, 0);
    table_writer_finish(levels);
    fputs("}\n", out);
}

void why_print(FILE *out, Format format, const WhyReport *report)
{
    if (format_is_for_people(format)) {
        print_for_people(out, format, report);
    } else if (format == FORMAT_JSON) {
        print_json(out, report);
    } else {
        g_autoptr(TableWriter) writer = start_table(out, format, row_columns);
        put_groups(writer, report);
        put_levels(writer, report->importance, GROUP_COLUMNS);
        table_writer_finish(writer);
    }
}
