#include "report/results.h"

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/words.h"
#include "results/speedup.h"

/* More metrics would not fit a screen. The formats for programs have them all. */
enum { MAX_METRICS = 4 };

typedef struct {
    FILE *out;
    Format format;
    const Ranking *ranking;
    const Table *table;
    bool *fixed; /* for each parameter, whether it has one value, which the heading gives */
    const GArray *columns; /* of Column: those that a block may show */
} ResultsReport;

/* The rows under one header. */
typedef struct {
    const guint32 *rows;
    guint count;
    bool compete;    /* they are the configs of one problem */
    GArray *columns; /* of Column */
    guint metric_count;
} Block;

char *results_title(const Run *run)
{
    GString *out = g_string_new(NULL);
    if (run->id > 0)
        g_string_append_printf(out, "run %" G_GINT64_FORMAT, run->id);
    else
        g_string_append(out, "file");
    if (*run->tags) {
        g_autofree char *tags = g_strjoinv(", ", run->tags);
        g_string_append_printf(out, " (%s)", tags);
    }
    if (run->name)
        g_string_append_printf(out, ": %s", run->name);
    if (run_fact(run, FACT_COMMIT))
        g_string_append_printf(out, " at %s", run_fact(run, FACT_COMMIT));
    if (run->state != RUN_DONE)
        g_string_append_printf(out, " [%s]", run_state_name(run->state));
    return g_string_free(out, false);
}

char *results_guess(const Ranking *ranking)
{
    if (!ranking->split->guessed || ranking->split->plain)
        return NULL;
    g_autofree char *names = g_strjoinv(", ", ranking->split->problem);
    return g_strdup_printf("%s%s (guessed; --problem or --tune changes it)",
                           *names ? "ranked within each " : "ranked as one problem", names);
}

bool results_is_fixed(const Table *table, int param)
{
    for (size_t row = 1; row < table_size(table); row++) {
        if (table_cell(table, row, param) != table_cell(table, 0, param))
            return false;
    }
    return table_size(table) && table_cell(table, 0, param);
}

static bool is_problem(const ResultsReport *report, int param)
{
    return split_is_problem(report->ranking->split, table_param(report->table, param)->param.name);
}

/* Prints the fixed parameters, or else those that tell the row's problem from the others. */
static void print_bindings(const ResultsReport *report, size_t row, bool fixed)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < (int)report->table->params->len; i++) {
        if (report->fixed[i] != fixed || !(fixed || is_problem(report, i)) ||
            !table_cell(report->table, row, i))
            continue;
        const char *before = fixed ? "all with " : "";
        g_string_append_printf(line, "%s%s=", line->len ? " " : before,
                               table_param(report->table, i)->param.name);
        value_append(line, table_value(report->table, row, i));
    }
    if (line->len)
        format_print_line(report->out, report->format, fixed ? EMPHASIS_PLAIN : EMPHASIS_STRONG,
                          line->str);
}

static char *describe_counts(const ResultsReport *report, guint shown)
{
    const Run *run = report->table->run;
    size_t size = report->ranking->size;
    GString *out = g_string_new(NULL);
    if (shown < size)
        g_string_append_printf(out, "%u of ", shown);
    g_string_append_printf(out, "%zu result%s", size, size == 1 ? "" : "s");
    if (run->failed)
        g_string_append_printf(out, " (%" G_GINT64_FORMAT " failed)", run->failed);
    if (run_fact(run, FACT_DEVICE))
        g_string_append_printf(out, " on %s", run_fact(run, FACT_DEVICE));
    if (!report->ranking->split->plain &&
        (report->ranking->metric >= 0 || report->ranking->objective.maximise))
        g_string_append_printf(out, ", %s %s first",
                               report->ranking->objective.maximise ? "highest" : "lowest",
                               ranking_objective(report->ranking));
    return g_string_free(out, false);
}

char *results_describe_idle(const char *names)
{
    if (!names || !*names)
        return NULL;
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    g_autofree char *list = g_strjoinv(", ", each);
    return g_strdup_printf("%s %s no binary and no launch, so %s not exported as tuned", list,
                           each[1] ? "change" : "changes", each[1] ? "they are" : "it is");
}

static void trust_line_clear(void *line)
{
    g_free(((TrustLine *)line)->text);
}

/* Takes `text`. NULL adds nothing. */
static void add_trust_line(GArray *lines, bool is_warning, char *text)
{
    if (text)
        g_array_append_vals(lines, &(TrustLine){text, is_warning}, 1);
}

/* Adds the items of a list such as "new values, margins" that `all` lacks. */
static void add_distinct(GPtrArray *all, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ", ", -1);
    for (char **item = items; *item; item++) {
        if (!g_strv_contains(words_lend(all), *item))
            words_add(all, *item);
    }
}

/* Where nothing is tuned, each result is the only one of its problem. */
static void describe_full_checks(GArray *lines, const Ranking *ranking)
{
    size_t winners = 0, lacking = 0;
    const char *last = NULL;
    g_autoptr(GPtrArray) unchecked = words_new();
    for (size_t i = 0; i < ranking->size; i++) {
        const Row *row = table_row(ranking->table, i);
        bool is_first = ranking->split->plain || ranking->rank[i] == 1;
        if (!is_first || row->status != STATUS_OK || row->verified == VERIFIED_UNKNOWN)
            continue;
        winners += !row_is_unchecked(row);
        lacking += !row_is_unchecked(row) && row_lacks_full_check(row);
        if (row->unchecked && row->unchecked != last)
            add_distinct(unchecked, row->unchecked);
        last = row->unchecked;
    }
    if (winners)
        add_trust_line(lines, lacking > 0,
                       g_strdup_printf("full check: %zu of %zu %s%s", winners - lacking, winners,
                                       ranking->split->plain ? "result" : "winner",
                                       winners == 1 ? "" : "s"));
    g_autofree char *list = g_strjoinv(", ", (char **)words_lend(unchecked));
    if (*list)
        add_trust_line(lines, true, g_strconcat("not checked: ", list, NULL));
}

/* A program checks its own outputs, so nothing is said of those. */
GArray *results_describe_trust(const Ranking *ranking)
{
    GArray *lines = g_array_new(false, false, sizeof(TrustLine));
    g_array_set_clear_func(lines, trust_line_clear);
    size_t checked = 0, unchecked = 0, wrong = 0, too_fast = 0, failed_baselines = 0;
    size_t infeasible = 0;
    for (size_t i = 0; i < ranking->size; i++) {
        const Row *row = table_row(ranking->table, i);
        checked += row->status == STATUS_OK && row->verified == VERIFIED_YES;
        unchecked += row_is_unchecked(row);
        wrong += row->status == STATUS_WRONG;
        infeasible += row_has_flag(row, FLAG_INFEASIBLE);
        too_fast += row_has_flag(row, FLAG_TOO_FAST);
        failed_baselines += status_is_failure(row->status) && row_has_flag(row, FLAG_BASELINE);
    }
    if (checked)
        add_trust_line(
            lines, wrong > 0,
            g_strdup_printf("checked against the reference: %zu right, %zu wrong", checked, wrong));
    if (unchecked)
        add_trust_line(lines, true, g_strdup(ROW_UNCHECKED));
    if (checked || unchecked)
        describe_full_checks(lines, ranking);
    if (too_fast)
        add_trust_line(lines, true,
                       g_strdup_printf(FLAG_TOO_FAST ": no device could do the work in the time of "
                                                     "%zu result%s",
                                       too_fast, too_fast == 1 ? "" : "s"));
    if (failed_baselines)
        add_trust_line(
            lines, true,
            g_strdup_printf("the baseline failed on %zu problem%s, so no speedup is known there",
                            failed_baselines, failed_baselines == 1 ? "" : "s"));
    const char *constraints = run_fact(ranking->table->run, FACT_CONSTRAINTS);
    if (constraints)
        add_trust_line(lines, infeasible && (int64_t)infeasible == ranking->table->run->ok,
                       g_strdup_printf("subject to %s: %zu " FLAG_INFEASIBLE ", with no rank",
                                       constraints, infeasible));
    add_trust_line(lines, true, results_describe_idle(run_fact(ranking->table->run, FACT_IDLE)));
    return lines;
}

static void print_trust(const ResultsReport *report)
{
    g_autoptr(GArray) lines = results_describe_trust(report->ranking);
    for (guint i = 0; i < lines->len; i++) {
        const TrustLine *line = &g_array_index(lines, TrustLine, i);
        format_print_line(report->out, report->format,
                          line->is_warning ? EMPHASIS_BAD : EMPHASIS_PLAIN, line->text);
    }
}

static void print_heading(const ResultsReport *report, guint shown)
{
    g_autofree char *title = results_title(report->table->run);
    g_autofree char *counts = describe_counts(report, shown);
    g_autofree char *guess = results_guess(report->ranking);
    format_print_line(report->out, report->format, EMPHASIS_STRONG, title);
    format_print_line(report->out, report->format, EMPHASIS_PLAIN, counts);
    print_trust(report);
    if (guess)
        format_print_line(report->out, report->format, EMPHASIS_PLAIN, guess);
    print_bindings(report, 0, true);
}

static bool any_has_value(const Ranking *ranking, const Block *block, const Column *column)
{
    for (guint i = 0; i < block->count; i++) {
        if (column_value(&(CellRef){column, ranking, block->rows[i]}).type != VALUE_MISSING)
            return true;
    }
    return false;
}

static bool block_shows(const ResultsReport *report, const Block *block, const Column *column)
{
    if (column_is(column, "rank") || column_is(column, "slowdown"))
        return block->compete;
    if (column->kind == COLUMN_OF_METRIC && block->metric_count == MAX_METRICS)
        return false;
    if (column->kind == COLUMN_OF_PARAM) {
        bool in_heading =
            report->fixed[column->index] || (block->compete && is_problem(report, column->index));
        if (in_heading)
            return false;
    }
    return !column->optional || any_has_value(report->ranking, block, column);
}

static void choose_columns(const ResultsReport *report, Block *block)
{
    for (guint i = 0; i < report->columns->len; i++) {
        const Column *column = column_at(report->columns, i);
        if (!block_shows(report, block, column))
            continue;
        g_array_append_vals(block->columns, column, 1);
        block->metric_count += column->kind == COLUMN_OF_METRIC;
    }
}

/* A config that was only built shows the metrics that its compiler reported, so its status must not
 * span the row. */
static void put_built(TableWriter *writer, const Ranking *ranking, const Block *block, size_t row)
{
    guint metrics_left = block->metric_count;
    for (guint i = 0; metrics_left; i++) {
        const Column *column = column_at(block->columns, i);
        if (column_is(column, "time"))
            table_writer_take_figure(writer, g_strdup(status_name(STATUS_BUILT)));
        else
            table_writer_put_cell(writer, &(CellRef){column, ranking, row});
        metrics_left -= column->kind == COLUMN_OF_METRIC;
    }
}

static void put_row(TableWriter *writer, const Ranking *ranking, const Block *block, size_t row)
{
    Status status = table_row(ranking->table, row)->status;
    if (status == STATUS_BUILT && block->metric_count)
        put_built(writer, ranking, block, row);
    else
        table_writer_put_cells(writer, block->columns, ranking, row);
    if (status_is_failure(status))
        table_writer_style_row(writer, EMPHASIS_BAD);
    else if (block->compete && ranking->rank[row] == 1)
        table_writer_style_row(writer, EMPHASIS_GOOD);
    table_writer_end_row(writer);
}

static void print_block(const ResultsReport *report, const guint32 *rows, guint count, bool compete)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(Column));
    Block block = {rows, count, compete, .columns = columns};
    choose_columns(report, &block);
    format_print_line(report->out, report->format, EMPHASIS_PLAIN, "");
    if (compete)
        print_bindings(report, rows[0], false);
    g_autoptr(TableWriter) writer = table_writer_new(report->out, report->format);
    table_writer_add_columns(writer, columns);
    for (guint i = 0; i < count && !ferror(report->out); i++)
        put_row(writer, report->ranking, &block, rows[i]);
    table_writer_finish(writer);
}

/* Returns the index after the last row that has the same problem as rows[start]. */
static guint end_of_problem(const Ranking *ranking, const GArray *rows, guint start)
{
    guint end = start + 1;
    while (end < rows->len &&
           ranking->problem[select_at(rows, end)] == ranking->problem[select_at(rows, start)])
        end++;
    return end;
}

/* Whether each problem needs a block of its own. Rows that are all winners read best as one table.
 */
static bool has_competing_configs(const Ranking *ranking, const GArray *rows)
{
    for (guint i = 0; i < rows->len && !ranking->split->plain; i++) {
        if (end_of_problem(ranking, rows, i) > i + 1 || ranking->rank[select_at(rows, i)] > 1)
            return true;
    }
    return false;
}

void results_print(FILE *out, Format format, const Ranking *ranking, const GArray *rows)
{
    const Table *table = ranking->table;
    g_autofree bool *fixed = g_new(bool, table->params->len);
    for (int i = 0; i < (int)table->params->len; i++)
        fixed[i] = results_is_fixed(table, i);
    g_autoptr(GArray) columns = result_columns(ranking, IN_TEXT);
    ResultsReport report = {out, format, ranking, table, fixed, columns};
    print_heading(&report, rows->len);
    bool compete = has_competing_configs(ranking, rows);
    for (guint start = 0, end; start < rows->len; start = end) {
        end = compete ? end_of_problem(ranking, rows, start) : rows->len;
        print_block(&report, &g_array_index(rows, guint32, start), end - start, compete);
    }
}
