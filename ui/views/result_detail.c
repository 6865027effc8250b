#include "ui/views/result_detail.h"

#include <math.h>

#include "analysis/summary.h"
#include "base/stats.h"
#include "db/attempts.h"
#include "db/results.h"
#include "report/cells.h"

enum { LABEL_WIDTH = 11, HISTOGRAM_BINS = 40, MAX_SAMPLES = 200 };
enum { TREND_RUNS = 12, TREND_BAR = 30 };

/* The range of times that a histogram covers, in ms. */
typedef struct {
    double low, high;
} Span;

static Span span_of(const Table *table, guint32 row)
{
    if (row == NO_ROW)
        return (Span){NAN, NAN};
    const double *samples = table_samples(table, row);
    size_t count = table_row(table, row)->sample_count;
    return (Span){stats_percentile(samples, count, 0), stats_percentile(samples, count, 100)};
}

/* Adds `text` unless it is empty, and then empties it. */
static void add_text(Pager *pager, const char *label, Style style, GString *text)
{
    if (text->len)
        pager_add(pager, label, style, text->str);
    g_string_truncate(text, 0);
}

static void add_samples(Pager *pager, const Table *table, size_t row, Span span)
{
    const double *samples = table_samples(table, row);
    size_t count = table_row(table, row)->sample_count;
    if (count == 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    format_samples(text, table, row);
    add_text(pager, "samples", STYLE_PLAIN, text);
    if (span.high > span.low) {
        format_time(text, span.low);
        g_string_append_c(text, ' ');
        format_histogram(text, samples, count, span.low, span.high, HISTOGRAM_BINS);
        g_string_append_c(text, ' ');
        format_time(text, span.high);
        add_text(pager, "spread", STYLE_PLAIN, text);
    }
    for (size_t i = 0; i < MIN(count, MAX_SAMPLES); i++) {
        format_number(text, samples[i]);
        g_string_append(text, i + 1 == MAX_SAMPLES && count > MAX_SAMPLES ? " …" : " ");
    }
    add_text(pager, "in ms", STYLE_DIM, text);
}

static void add_outcome(Pager *pager, const Ranking *ranking, size_t index)
{
    const Row *row = table_row(ranking->table, index);
    g_autoptr(GString) text = g_string_new(status_name(row->status));
    if (ranking->rank[index])
        format_part(text, "rank %u", ranking->rank[index]);
    if (ranking->rank[index] > 1 && ranking->tied[index] == TIED_YES)
        format_part(text, "tied with the best");
    if (ranking->rank[index] > 1 && ranking->tied[index] == TIED_UNSURE)
        format_part(text, "too noisy to tell from the best");
    if (row->status == STATUS_OK && row->stage != STAGE_MEASURED)
        format_part(text, "%s", stage_name(row->stage));
    if (row->status == STATUS_OK && row->verified == VERIFIED_YES)
        format_part(text, "checked against the reference");
    if (row_is_unchecked(row))
        format_part(text, ROW_UNCHECKED);
    if (row->fully_checked != VERIFIED_UNKNOWN)
        format_part(text, row->fully_checked == VERIFIED_YES ? "full check" : "quick check");
    if (row->unchecked)
        format_part(text, "not checked: %s", row->unchecked);
    if (row->device)
        format_part(text, "on %s", row->device);
    add_text(pager, "status", status_is_failure(row->status) ? STYLE_BAD : STYLE_PLAIN, text);
    pager_add(pager, "error", STYLE_BAD, row->error);
    pager_add(pager, "flags", STYLE_BAD, row->flags);
    if (row_has_flag(row, FLAG_LOWER_BOUND))
        g_string_append(text, "at least ");
    if (row->status == STATUS_OK)
        format_time(text, row->time_ms);
    add_text(pager, "time", STYLE_BOLD, text);
}

static void add_summaries(Pager *pager, const Table *table, size_t row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int metric = -1; metric < (int)table->metrics->len; metric++) {
        Summary summary;
        if (!summary_of(table, row, metric, &summary))
            continue;
        for (int i = 0; i < SUMMARY_COUNT; i++) {
            format_part(text, "%s ", summary_labels[i]);
            format_number(text, summary.values[i]);
        }
        g_string_append_printf(text, " %s", metric < 0 ? "ms" : table_metric(table, metric)->name);
        add_text(pager, metric < 0 ? "statistics" : "rate", STYLE_PLAIN, text);
    }
}

static void add_result(Pager *pager, const Ranking *ranking, size_t row, Span span)
{
    const Table *table = ranking->table;
    add_outcome(pager, ranking, row);
    add_summaries(pager, table, row);
    add_samples(pager, table, row, span);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (isnan(table_metric_value(table, row, i)))
            continue;
        format_part(text, "%s ", table_metric(table, i)->name);
        format_number(text, table_metric_value(table, row, i));
    }
    add_text(pager, "metrics", STYLE_PLAIN, text);
}

static void add_log(Pager *pager, const char *heading, const char *log)
{
    if (!log || !*log)
        return;
    pager_add_heading(pager, heading);
    pager_add(pager, NULL, STYLE_PLAIN, log);
}

static void add_build(Pager *pager, const Build *build)
{
    g_autoptr(GString) text = g_string_new(status_name(build->status));
    format_part(text, "took ");
    format_time(text, build->wall_ms);
    if (build->cached)
        format_part(text, "from the cache");
    pager_add_heading(pager, "Build");
    pager_add(pager, "command", STYLE_PLAIN, build->command);
    add_text(pager, "status", STYLE_PLAIN, text);
    add_log(pager, "Compiler log", build->log);
    pager_set_command(pager, build->command);
}

static void add_attempt(Pager *pager, const Attempt *attempt, guint number, guint count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Execution %u of %u", number, count);
    pager_add_heading(pager, text->str);
    pager_add(pager, "command", STYLE_PLAIN, attempt->command);
    pager_add(pager, "folder", STYLE_PLAIN, attempt->dir);
    g_string_assign(text, status_name(attempt->status));
    format_part(text, "exit %d" SEPARATOR "took ", attempt->exit_status);
    format_time(text, attempt->wall_ms);
    add_text(pager, "status", STYLE_PLAIN, text);
    for (guint i = 0; i < attempt->artifacts->len; i++)
        pager_add(pager, "artifact", STYLE_PLAIN, attempt->artifacts->pdata[i]);
    add_log(pager, "Standard output", attempt->out);
    add_log(pager, "Standard error", attempt->err);
    pager_set_command(pager, attempt->command);
}

static void add_trend_step(Pager *pager, const TrendStep *step, double slowest, bool own)
{
    g_autofree char *label = g_strdup_printf("run %" G_GINT64_FORMAT, step->run);
    if (step->status != STATUS_OK) {
        pager_add(pager, label, status_is_failure(step->status) ? STYLE_BAD : STYLE_DIM,
                  status_name(step->status));
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    format_time(text, step->time_ms);
    g_autofree char *time = g_strdup(text->str);
    g_string_printf(text, "%9s  ", time);
    if (slowest > 0 && isfinite(slowest))
        format_bar(text, step->time_ms / slowest * TREND_BAR);
    pager_add(pager, label, own ? STYLE_GOOD : STYLE_PLAIN, text->str);
}

static void add_trend(Pager *pager, const GArray *steps)
{
    if (steps->len < 2)
        return;
    double slowest = 0;
    for (guint i = 0; i < steps->len; i++)
        slowest = fmax(slowest, g_array_index(steps, TrendStep, i).time_ms);
    pager_add_heading(pager, "This point, run by run");
    for (guint i = 0; i < steps->len; i++)
        add_trend_step(pager, &g_array_index(steps, TrendStep, i), slowest, i + 1 == steps->len);
}

static Pager *pager_for(const Table *table, size_t row)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *label = point_label(point, table->run->stem);
    g_autofree char *params = point_describe(point);
    Pager *pager = pager_new(label, LABEL_WIDTH);
    pager_add(pager, "point", STYLE_PLAIN, params);
    return pager;
}

/* Reads what the history holds about a result. It runs as a background task, because finding the
 * trend may search whole runs. */
typedef struct {
    const char *path;
    int64_t run;
    size_t row;
    ResultLogs *logs;
    GArray *trend;
    GError *error;
} DetailQuery;

static void run_query(void *data)
{
    DetailQuery *query = data;
    GError **error = &query->error;
    g_autoptr(History) history = history_open(query->path, HISTORY_READ, error);
    if (history)
        query->logs = history_get_logs(history, query->run, query->row, error);
    if (query->logs)
        query->trend = history_get_trend(history, query->run, query->row, TREND_RUNS, error);
}

static void end_query(App *app, void *data, bool cancelled)
{
    g_autofree DetailQuery *query = data;
    g_autoptr(ResultLogs) logs = query->logs;
    g_autoptr(GArray) trend = query->trend;
    g_autoptr(GError) error = query->error;
    if (cancelled)
        return;
    if (!trend) {
        app_show_error(app, error);
        return;
    }
    add_trend(app->pager, trend);
    if (logs->build)
        add_build(app->pager, logs->build);
    for (guint i = 0; i < logs->attempts->len; i++)
        add_attempt(app->pager, logs->attempts->pdata[i], i + 1, logs->attempts->len);
}

void result_detail_draw(const Ranking *ranking, size_t row, Rect area)
{
    g_autoptr(Point) point = table_point(ranking->table, row);
    g_autofree char *params = point_describe(point);
    g_autoptr(Pager) pager = pager_new(NULL, LABEL_WIDTH);
    pager_add(pager, "point", STYLE_PLAIN, params);
    add_result(pager, ranking, row, span_of(ranking->table, row));
    pager_squeeze(pager, area.width, area.height);
    pager_draw(pager, area);
}

void result_detail_show_result(App *app, const Ranking *ranking, size_t row)
{
    const Table *table = ranking->table;
    Pager *pager = pager_for(table, row);
    add_result(pager, ranking, row, span_of(table, row));
    app_show_pager(app, pager);
    if (table->run->id < 0)
        return;
    DetailQuery *query = g_new(DetailQuery, 1);
    *query = (DetailQuery){history_path(app->history), table->run->id, .row = row};
    task_start(&app->pager_task, run_query, end_query, query);
    task_await(app, app->pager_task);
}

static void add_side(Pager *pager, const char *letter, const Ranking *ranking, guint32 row,
                     Span span)
{
    g_autoptr(GString) heading = g_string_new(letter);
    format_run(g_string_append_c(heading, ' '), ranking->table->run);
    pager_add_heading(pager, heading->str);
    if (row == NO_ROW)
        pager_add(pager, NULL, STYLE_DIM, "This run does not have the point.");
    else
        add_result(pager, ranking, row, span);
}

static void add_differences(Pager *pager, const MultiCompare *multi, int other)
{
    const GPtrArray *differences = multi_compare_comparison(multi, other)->differences;
    g_autofree char *heading =
        g_strdup_printf("How %s differs from A", multi_compare_letter(other));
    if (differences->len)
        pager_add_heading(pager, heading);
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        g_autofree char *text = g_strjoin(" → ", difference->base, difference->other, NULL);
        pager_add(pager, difference->name, STYLE_PLAIN, text);
    }
}

static Span span_of_all(const MultiCompare *multi, size_t row)
{
    Span all = span_of(multi_compare_comparison(multi, 0)->base->table,
                       multi_compare_pair(multi, row, 0)->base_row);
    for (int i = 0; i < multi_compare_others(multi); i++) {
        const Pair *pair = multi_compare_pair(multi, row, i);
        Span one = span_of(multi_compare_comparison(multi, i)->other->table,
                           pair ? pair->new_row : NO_ROW);
        all = (Span){fmin(all.low, one.low), fmax(all.high, one.high)};
    }
    return all;
}

void result_detail_show_pairs(App *app, const MultiCompare *multi, size_t row)
{
    const Comparison *first = multi_compare_comparison(multi, 0);
    const Pair *pair = multi_compare_pair(multi, row, 0);
    Pager *pager = pair->new_row != NO_ROW ? pager_for(first->other->table, pair->new_row)
                                           : pager_for(first->base->table, pair->base_row);
    Span span = span_of_all(multi, row);
    add_side(pager, "A", first->base, pair->base_row, span);
    for (int i = 0; i < multi_compare_others(multi); i++) {
        pair = multi_compare_pair(multi, row, i);
        if (!pair)
            continue;
        add_side(pager, multi_compare_letter(i), multi_compare_comparison(multi, i)->other,
                 pair->new_row, span);
        pager_add(pager, "verdict", STYLE_BOLD, verdict_name(pair->verdict));
    }
    for (int i = 0; i < multi_compare_others(multi); i++)
        add_differences(pager, multi, i);
    app_show_pager(app, pager);
}
