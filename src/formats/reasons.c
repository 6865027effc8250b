#include "formats/reasons.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/select.h"
#include "base/number.h"
#include "base/units.h"
#include "formats/json_put.h"
#include "formats/listing.h"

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

static void print_group(FILE *out, Format format, const Reasons *reasons, guint index)
{
    const FailureGroup *group = reasons->failures->pdata[index];
    const char *command = reasons->commands->pdata[index];
    const char *error = table_row(reasons->table, select_at(group->rows, 0))->error;
    g_autofree char *example = example_of(reasons->table, group);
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
    format_print_line(out, format, STYLE_PLAIN, "");
    format_print_line(out, format, STYLE_BAD, title);
    format_print_block(out, format, text->str);
}

static char *fixed(double number, int decimals, const char *unit)
{
    GString *text = g_string_new(NULL);
    number_append_fixed(text, number, decimals);
    return g_string_free(g_string_append(text, unit), false);
}

static Sheet *start_sheet(FILE *out, Format format, const char *const *columns)
{
    Sheet *sheet = sheet_new(out, format);
    for (; *columns; columns++)
        sheet_add_column(sheet, *columns);
    return sheet;
}

static void print_importance(FILE *out, Format format, const GPtrArray *all)
{
    static const char *const columns[] = {"parameter", "share",   "value",
                                          "best time", "vs best", NULL};
    format_print_line(out, format, STYLE_PLAIN, "");
    format_print_line(out, format, STYLE_STRONG, "Each parameter's share of the variation in time");
    g_autoptr(Sheet) sheet = start_sheet(out, format, columns);
    for (guint i = 0; i < all->len; i++) {
        const Importance *importance = all->pdata[i];
        for (guint j = 0; j < importance->levels->len; j++) {
            const Level *level = &g_array_index(importance->levels, Level, j);
            sheet_put_text(sheet, j ? NULL : importance->name);
            sheet_take_figure(sheet, j ? NULL : fixed(100 * importance->share, 1, "%"));
            sheet_put_value(sheet, level->value);
            sheet_take_figure(sheet, units_format_time(level->best_ms));
            sheet_take_figure(sheet, fixed(level->slowdown, 2, "x"));
            sheet_end_row(sheet);
        }
    }
    sheet_finish(sheet);
}

static void print_for_people(FILE *out, Format format, const Reasons *reasons)
{
    guint groups = reasons->failures->len, failed = failures_count(reasons->failures);
    g_autofree char *run = listing_title(reasons->table->run);
    g_autofree char *title = g_strdup_printf("%s: %u of %zu failed", run, failed, reasons->points);
    format_print_line(out, format, STYLE_STRONG, title);
    for (guint i = 0; i < MIN(groups, MAX_GROUPS_SHOWN); i++)
        print_group(out, format, reasons, i);
    if (groups > MAX_GROUPS_SHOWN)
        format_print_line(out, format, STYLE_FAINT, "Rarer causes are listed by --format csv.");
    if (reasons->importance->len)
        print_importance(out, format, reasons->importance);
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

static void put_groups(Sheet *sheet, const Reasons *reasons)
{
    for (guint i = 0; i < reasons->failures->len; i++) {
        const FailureGroup *group = reasons->failures->pdata[i];
        g_autofree char *example = example_of(reasons->table, group);
        sheet_put_text(sheet, status_name(group->status));
        sheet_put_text(sheet, group->cause);
        sheet_put_value(sheet, value_int(group->rows->len));
        sheet_put_text(sheet, group->rule.text);
        sheet_put_value(sheet, value_int((int64_t)group->rule.failures));
        sheet_put_value(sheet, value_int((int64_t)group->rule.successes));
        sheet_put_text(sheet, group->keep);
        sheet_put_text(sheet, example);
        sheet_put_text(sheet, reasons->commands->pdata[i]);
        sheet_end_row(sheet);
    }
}

/* After `skipped` blank cells. */
static void put_levels(Sheet *sheet, const GPtrArray *all, int skipped)
{
    for (guint i = 0; i < all->len; i++) {
        const Importance *importance = all->pdata[i];
        for (guint j = 0; j < importance->levels->len; j++) {
            const Level *level = &g_array_index(importance->levels, Level, j);
            for (int k = 0; k < skipped; k++)
                sheet_put_value(sheet, value_missing());
            sheet_put_text(sheet, importance->name);
            sheet_put_number(sheet, importance->share);
            sheet_put_value(sheet, level->value);
            sheet_put_number(sheet, level->best_ms);
            sheet_put_number(sheet, level->slowdown);
            sheet_end_row(sheet);
        }
    }
}

static void print_json(FILE *out, const Reasons *reasons)
{
    fputs("{\"failures\": ", out);
    g_autoptr(Sheet) groups = sheet_new(out, FORMAT_JSON);
    for (int i = 0; i < GROUP_COLUMNS; i++)
        sheet_add_column(groups, row_columns[i]);
    put_groups(groups, reasons);
    sheet_finish(groups);
    g_autoptr(GString) shares = g_string_new("{");
    for (guint i = 0; i < reasons->importance->len; i++) {
        const Importance *importance = reasons->importance->pdata[i];
        json_put_value(shares, importance->name, value_float(importance->share));
    }
    fprintf(out, ", \"importance\": %s},\n\"values\": ", shares->str);
    g_autoptr(Sheet) levels = start_sheet(out, FORMAT_JSON, row_columns + GROUP_COLUMNS);
    put_levels(levels, reasons->importance, 0);
    sheet_finish(levels);
    fputs("}\n", out);
}

void reasons_print(FILE *out, Format format, const Reasons *reasons)
{
    if (format_is_for_people(format)) {
        print_for_people(out, format, reasons);
    } else if (format == FORMAT_JSON) {
        print_json(out, reasons);
    } else {
        g_autoptr(Sheet) sheet = start_sheet(out, format, row_columns);
        put_groups(sheet, reasons);
        put_levels(sheet, reasons->importance, GROUP_COLUMNS);
        sheet_finish(sheet);
    }
}
