#include "report/trend.h"

#include <inttypes.h>

#include "analysis/compare.h"
#include "base/json.h"
#include "base/units.h"
#include "report/cells.h"
#include "report/runs.h"

char *trend_format_day(double seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)seconds);
    return time ? g_date_time_format(time, "%F") : g_strdup("");
}

char *trend_format_value(const Trend *trend, double value)
{
    return trend->objective.metric ? units_format_number(value) : units_format_time(value);
}

char *trend_label(const TrendEntry *entry)
{
    const Run *run = entry->run->run;
    const char *commit = run_fact(run, FACT_COMMIT);
    return commit ? g_strdup(commit) : g_strdup_printf("run %" PRId64, run->id);
}

char *trend_describe_change(const Trend *trend, const TrendEntry *entry)
{
    GString *out = g_string_new(NULL);
    comparison_append_percent(out, entry->ratio);
    if (trend->objective.metric)
        g_string_append(out, entry->ratio > 1 ? " worse" : " better");
    else
        g_string_append(out, entry->ratio > 1 ? " slower" : " faster");
    return g_string_free(out, false);
}

char *trend_describe_causes(const TrendEntry *entry)
{
    return *entry->changed ? g_strjoinv("; ", entry->changed)
                           : g_strdup("no recorded input differs: it may be the machine");
}

char *trend_summary(const Trend *trend, const char *separator)
{
    g_autofree bool *is_change = g_new0(bool, trend->runs->len);
    int changes = 0;
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        for (guint at = 0; at < series->entries->len; at++) {
            const TrendEntry *entry = trend_entry(series, at);
            changes += trend_is_change(entry) && !is_change[entry->place];
            is_change[entry->place] |= trend_is_change(entry);
        }
    }
    GString *out = g_string_new(NULL);
    format_count(out, trend->runs->len, "run");
    g_string_append(out, separator);
    if (changes)
        format_count(out, changes, "change");
    else
        g_string_append(out, "no change found");
    return g_string_free(out, false);
}

static void put_point(GString *out, const char *key, const Point *point)
{
    json_append_key(out, key);
    g_string_append_c(out, '{');
    for (const Binding *at = point->bindings; at < point->bindings + point->count; at++)
        json_put_value(out, at->param.name, at->value);
    g_string_append_c(out, '}');
}

static void append_json(GString *out, const Trend *trend, const TrendSeries *series,
                        const TrendEntry *entry)
{
    g_autofree char *date = run_timestamp(trend_date(entry->run));
    g_string_append_c(out, '{');
    put_point(out, "problem", series->problem);
    put_point(out, "params", entry->point);
    json_put_text(out, "device", series->device);
    json_put_value(out, "run", value_int(entry->run->run->id));
    json_put_text(out, "commit", run_fact(entry->run->run, FACT_COMMIT));
    json_put_text(out, "subject", entry->run->commit ? entry->run->commit->subject : NULL);
    json_put_text(out, "date", date);
    json_put_value(out, "time_ms", value_float(entry->time_ms));
    if (trend->objective.metric)
        json_put_value(out, "value", value_float(entry->value));
    json_put_value(out, "change", value_bool(trend_is_change(entry)));
    json_put_value(out, "ratio", value_float(entry->ratio));
    json_append_key(out, "changed");
    json_append_texts(out, entry->changed ? (const char **)entry->changed : (const char *[]){NULL});
    g_string_append_c(out, '}');
}

static void print_json(FILE *out, const Trend *trend, bool as_array)
{
    g_autoptr(GString) text = g_string_new(NULL);
    fputs(as_array ? "[" : "", out);
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        for (guint at = 0; at < series->entries->len; at++) {
            g_string_assign(text, !as_array ? "" : i || at ? ",\n" : "\n");
            append_json(text, trend, series, trend_entry(series, at));
            fprintf(out, "%s%s", text->str, as_array ? "" : "\n");
        }
    }
    fputs(as_array ? "\n]\n" : "", out);
}

static void put_csv_row(TableWriter *writer, const Trend *trend, const TrendSeries *series,
                        const TrendEntry *entry)
{
    g_autofree char *date = run_timestamp(trend_date(entry->run));
    g_autoptr(Point) config = trend_config(trend, entry);
    g_autofree char *winner = point_describe(config);
    g_autofree char *changed = entry->changed ? g_strjoinv("; ", entry->changed) : NULL;
    for (char **name = trend->split->problem; *name; name++)
        table_writer_put_value(writer, point_get(series->problem, *name));
    table_writer_put_text(writer, series->device);
    table_writer_put_value(writer, value_int(entry->run->run->id));
    table_writer_put_text(writer, run_fact(entry->run->run, FACT_COMMIT));
    table_writer_put_text(writer, date);
    table_writer_put_text(writer, winner);
    table_writer_put_number(writer, entry->time_ms);
    table_writer_put_number(writer, entry->value);
    table_writer_put_text(writer, trend_is_change(entry) ? "true" : "false");
    table_writer_put_number(writer, entry->ratio);
    table_writer_put_text(writer, changed);
    table_writer_end_row(writer);
}

static void add_columns(TableWriter *writer, const char *const *names)
{
    for (; *names; names++)
        table_writer_add_column(writer, *names);
}

static void print_csv(FILE *out, const Trend *trend)
{
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_CSV);
    add_columns(writer, (const char **)trend->split->problem);
    add_columns(writer, (const char *[]){"device", "run", "commit", "date", "config", "time_ms",
                                         "value", "change", "ratio", "changed", NULL});
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        for (guint at = 0; at < series->entries->len; at++)
            put_csv_row(writer, trend, series, trend_entry(series, at));
    }
    table_writer_finish(writer);
}

static void print_series(FILE *out, Format format, const Trend *trend, const TrendSeries *series)
{
    g_autofree char *title = trend_describe_series(trend, series);
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    format_print_line(out, format, EMPHASIS_STRONG, title);
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    add_columns(writer, (const char *[]){"date", "commit", "run", objective_name(trend->objective),
                                         "change", NULL});
    for (guint at = 0; at < series->entries->len; at++) {
        const TrendEntry *entry = trend_entry(series, at);
        g_autofree char *day = trend_format_day(trend_date(entry->run));
        table_writer_put_text(writer, day);
        table_writer_put_text(writer, run_fact(entry->run->run, FACT_COMMIT));
        table_writer_put_value(writer, value_int(entry->run->run->id));
        table_writer_take_figure(writer, trend_format_value(trend, entry->value));
        if (trend_is_change(entry)) {
            g_autofree char *change = trend_describe_change(trend, entry);
            g_autofree char *causes = trend_describe_causes(entry);
            g_autofree char *remark = g_strdup_printf("%s (%s)", change, causes);
            table_writer_put_remark(writer, remark);
            table_writer_style_row(writer, entry->ratio > 1 ? EMPHASIS_BAD : EMPHASIS_GOOD);
        }
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

void trend_print(FILE *out, Format format, const Trend *trend)
{
    if (format_is_json(format)) {
        print_json(out, trend, format == FORMAT_JSON);
    } else if (format == FORMAT_CSV) {
        print_csv(out, trend);
    } else {
        g_autofree char *summary = trend_summary(trend, ", ");
        g_autofree char *title = g_strdup_printf("%s: %s", trend->name, summary);
        format_print_line(out, format, EMPHASIS_STRONG, title);
        for (guint i = 0; i < trend->series->len; i++)
            print_series(out, format, trend, trend->series->pdata[i]);
    }
}
