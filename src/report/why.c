#include "report/why.h"

#include "analysis/failures.h"
#include "analysis/importance.h"
#include "analysis/interactions.h"
#include "analysis/roofline.h"
#include "analysis/select.h"
#include "base/json.h"
#include "base/number.h"
#include "base/units.h"
#include "report/cells.h"
#include "report/results.h"

enum { MAX_GROUPS_SHOWN = 20, MAX_INTERACTIONS_SHOWN = 5 };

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
    if (isnan(number))
        return NULL;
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

static void print_winner(FILE *out, Format format, const WhyReport *report)
{
    guint32 winner = standings_span(report->standings, 0)->winner;
    g_autofree char *rate =
        roofline_describe(report->table, winner, roofline_peaks(report->table->run));
    g_autoptr(GString) text = g_string_new("winner: ");
    format_time(text, table_row(report->table, winner)->time_ms);
    if (rate)
        g_string_append_printf(text, ", %s", rate);
    format_print_line(out, format, EMPHASIS_PLAIN, text->str);
}

/* It takes `figure`. */
static void take_bounded(TableWriter *writer, char *figure, bool is_bound)
{
    g_autofree char *plain = figure;
    table_writer_take_figure(writer, plain ? g_strconcat(is_bound ? "> " : "", plain, NULL) : NULL);
}

static void put_importance(TableWriter *writer, const Importance *importance, guint index)
{
    const Level *level = &g_array_index(importance->levels, Level, index);
    table_writer_put_text(writer, index ? NULL : importance->name);
    take_bounded(writer, format_fixed(index ? NAN : importance->sensitivity, 2, "x"),
                 importance->sensitivity_is_bound);
    table_writer_put_value(writer, level->value);
    take_bounded(writer, units_format_time(level->best_ms), level->best_is_bound);
    take_bounded(writer, format_fixed(level->slowdown, 2, "x"), level->slowdown_is_bound);
    take_bounded(writer, format_fixed(level->alone, 2, "x"), level->alone_is_bound);
    table_writer_put_value(writer, value_int(level->results));
    if (!isnan(importance->share))
        table_writer_take_figure(writer,
                                 format_fixed(index ? NAN : 100 * importance->share, 1, "%"));
    table_writer_end_row(writer);
}

static void print_importance(FILE *out, Format format, const WhyReport *report)
{
    const GPtrArray *all = report->importance;
    bool has_shares = !isnan(((const Importance *)all->pdata[0])->share);
    const char *const columns[] = {
        "parameter", "sensitivity", "value",   "best time",
        "vs best",   "alone",       "results", has_shares ? "share" : NULL,
        NULL};
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(
        out, format, EMPHASIS_STRONG,
        "What matters: how much slower the best config is without the winner's value");
    g_autoptr(TableWriter) writer = start_table(out, format, columns);
    for (guint i = 0; i < all->len; i++) {
        const Importance *importance = all->pdata[i];
        for (guint j = 0; j < importance->levels->len; j++)
            put_importance(writer, importance, j);
    }
    table_writer_finish(writer);
    g_autoptr(GString) note = g_string_new("These ");
    format_count(note, report->standings->count, "result");
    g_string_append(note, " do not stand for the whole space, so no shares are given, and a value "
                          "that was seldom tried may be better than it looks.");
    if (importance_count_bounds(report->standings))
        format_print_line(out, format, EMPHASIS_FAINT,
                          "Some launches were cut off, so no shares are given, and > marks a lower "
                          "bound. With race: {cutoff: false}, all are timed.");
    else if (!has_shares)
        format_print_line(out, format, EMPHASIS_FAINT, note->str);
}

static void print_interactions(FILE *out, Format format, const WhyReport *report)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(report->interactions->len, MAX_INTERACTIONS_SHOWN); i++) {
        const Interaction *interaction = &g_array_index(report->interactions, Interaction, i);
        g_autofree char *words = interaction_describe(report->table, interaction);
        g_autofree char *worth = interaction_describe_worth(interaction);
        g_string_append_printf(text, "%s: %s\n", words, worth);
    }
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(out, format, EMPHASIS_STRONG, "Together");
    format_print_block(out, format, text->str);
}

static void print_for_people(FILE *out, Format format, const WhyReport *report)
{
    guint groups = report->failures->len, failed = failures_count(report->failures);
    g_autofree char *run = results_title(report->table->run);
    g_autofree char *title = g_strdup_printf("%s: %u of %zu failed", run, failed, report->points);
    format_print_line(out, format, EMPHASIS_STRONG, title);
    if (report->standings->spans->len == 1 && !report->standings->ranking->split->plain)
        print_winner(out, format, report);
    if (report->importance->len)
        print_importance(out, format, report);
    if (report->interactions->len)
        print_interactions(out, format, report);
    for (guint i = 0; i < MIN(groups, MAX_GROUPS_SHOWN); i++)
        print_group(out, format, report, i);
    if (groups > MAX_GROUPS_SHOWN)
        format_print_line(out, format, EMPHASIS_FAINT, "Rarer causes are listed by --format csv.");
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
                                          "alone",
                                          "results",
                                          "sensitivity",
                                          "lower_bounds",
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

static void put_bounds(TableWriter *writer, const Importance *importance, const Level *level)
{
    g_autofree char *names = g_strconcat(
        level->best_is_bound ? "best_ms " : "", level->slowdown_is_bound ? "slowdown " : "",
        level->alone_is_bound ? "alone " : "",
        importance->sensitivity_is_bound ? "sensitivity" : "", NULL);
    table_writer_put_text(writer, *names ? g_strchomp(names) : NULL);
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
            table_writer_put_number(writer, level->alone);
            table_writer_put_value(writer, value_int(level->results));
            table_writer_put_number(writer, importance->sensitivity);
            put_bounds(writer, importance, level);
            table_writer_end_row(writer);
        }
    }
}

static void append_interaction(GString *json, const Table *table, const Interaction *interaction)
{
    const char *names[] = {table_param(table, interaction->params[0])->param.name,
                           table_param(table, interaction->params[1])->param.name, NULL};
    g_autofree char *words = interaction_describe(table, interaction);
    json_append_key(g_string_append_c(json, '{'), "parameters");
    json_append_texts(json, names);
    json_put_value(json, "with", value_float(interaction->with));
    json_put_value(json, "without", value_float(interaction->without));
    json_put_text(json, "text", words);
    g_string_append_c(json, '}');
}

static void print_json(FILE *out, const WhyReport *report)
{
    fputs("{\"failures\": ", out);
    g_autoptr(TableWriter) groups = table_writer_new(out, FORMAT_JSON);
    for (int i = 0; i < GROUP_COLUMNS; i++)
        table_writer_add_column(groups, row_columns[i]);
    put_groups(groups, report);
    table_writer_finish(groups);
    g_autoptr(GString) shares = g_string_new("{"), sensitivities = g_string_new("{");
    for (guint i = 0; i < report->importance->len; i++) {
        const Importance *importance = report->importance->pdata[i];
        if (!isnan(importance->share))
            json_put_value(shares, importance->name, value_float(importance->share));
        if (!isnan(importance->sensitivity))
            json_put_value(sensitivities, importance->name, value_float(importance->sensitivity));
    }
    g_autoptr(GString) pairs = g_string_new(NULL);
    for (guint i = 0; i < report->interactions->len; i++)
        append_interaction(g_string_append(pairs, i ? ",\n" : ""), report->table,
                           &g_array_index(report->interactions, Interaction, i));
    fprintf(out,
            ", \"sensitivity\": %s},\n\"interactions\": [%s],\n\"importance\": %s},\n\"values\": ",
            sensitivities->str, pairs->str, shares->str);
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
