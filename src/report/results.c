#include "report/results.h"

#include <math.h>

#include "analysis/select.h"
#include "base/number.h"
#include "base/units.h"

/* More would not fit a screen. The formats for programs have them all. */
enum { MOST_METRICS = 4 };

typedef struct {
    FILE *out;
    Format format;
    const Ranking *ranking;
    const Table *table;
    bool *fixed; /* by parameter: it is in the heading of the whole listing */
} Listing;

/* Rows under one header, and the columns that they have something for. */
typedef struct {
    const guint32 *rows;
    guint count;
    bool compete;             /* they are the configs of one problem */
    GArray *params, *metrics; /* of int */
    bool has_spread, has_notes;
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

char *results_outcome(const Row *result)
{
    return g_strjoin(": ", status_name(result->status), result->error, NULL);
}

bool results_is_fixed(const Table *table, int param)
{
    for (size_t row = 1; row < table_size(table); row++) {
        if (table_cell(table, row, param) != table_cell(table, 0, param))
            return false;
    }
    return table_size(table) && table_cell(table, 0, param);
}

static bool is_problem(const Listing *listing, int param)
{
    return split_is_problem(listing->ranking->split,
                            table_param(listing->table, param)->param.name);
}

/* Prints the fixed parameters, or else those that tell the row's problem from the others. */
static void print_bindings(const Listing *listing, size_t row, bool fixed)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < (int)listing->table->params->len; i++) {
        if (listing->fixed[i] != fixed || !(fixed || is_problem(listing, i)) ||
            !table_cell(listing->table, row, i))
            continue;
        const char *before = fixed ? "all with " : "";
        g_string_append_printf(line, "%s%s=", line->len ? " " : before,
                               table_param(listing->table, i)->param.name);
        value_append(line, table_value(listing->table, row, i));
    }
    if (line->len)
        format_print_line(listing->out, listing->format, fixed ? EMPHASIS_PLAIN : EMPHASIS_STRONG,
                          line->str);
}

static char *describe_counts(const Listing *listing, guint shown)
{
    const Run *run = listing->table->run;
    size_t size = listing->ranking->size;
    GString *out = g_string_new(NULL);
    if (shown < size)
        g_string_append_printf(out, "%u of ", shown);
    g_string_append_printf(out, "%zu result%s", size, size == 1 ? "" : "s");
    if (run->failed)
        g_string_append_printf(out, " (%" G_GINT64_FORMAT " failed)", run->failed);
    if (run_fact(run, FACT_DEVICE))
        g_string_append_printf(out, " on %s", run_fact(run, FACT_DEVICE));
    if (!listing->ranking->split->plain &&
        (listing->ranking->metric >= 0 || listing->ranking->maximise))
        g_string_append_printf(out, ", %s %s first",
                               listing->ranking->maximise ? "highest" : "lowest",
                               ranking_objective(listing->ranking));
    return g_string_free(out, false);
}

/* Says whether a kernel's outputs were checked. A program checks its own. */
static void print_checks(const Listing *listing)
{
    size_t checked = 0, unchecked = 0, wrong = 0;
    for (size_t i = 0; i < table_size(listing->table); i++) {
        const Row *row = table_row(listing->table, i);
        checked += row->status == STATUS_OK && row->verified == VERIFIED_YES;
        unchecked += row_is_unchecked(row);
        wrong += row->status == STATUS_WRONG;
    }
    g_autofree char *counts =
        g_strdup_printf("checked against the reference: %zu right, %zu wrong", checked, wrong);
    if (checked)
        format_print_line(listing->out, listing->format, wrong ? EMPHASIS_BAD : EMPHASIS_PLAIN,
                          counts);
    if (unchecked)
        format_print_line(listing->out, listing->format, EMPHASIS_BAD, ROW_UNCHECKED);
}

static void print_heading(const Listing *listing, guint shown)
{
    g_autofree char *title = results_title(listing->table->run);
    g_autofree char *counts = describe_counts(listing, shown);
    g_autofree char *guess = results_guess(listing->ranking);
    format_print_line(listing->out, listing->format, EMPHASIS_STRONG, title);
    format_print_line(listing->out, listing->format, EMPHASIS_PLAIN, counts);
    print_checks(listing);
    if (guess)
        format_print_line(listing->out, listing->format, EMPHASIS_PLAIN, guess);
    print_bindings(listing, 0, true);
}

static bool any_has_param(const Table *table, const Block *block, int param)
{
    for (guint i = 0; i < block->count; i++) {
        if (table_cell(table, block->rows[i], param))
            return true;
    }
    return false;
}

static bool any_has_metric(const Table *table, const Block *block, int metric)
{
    for (guint i = 0; i < block->count; i++) {
        if (!isnan(table_metric_value(table, block->rows[i], metric)))
            return true;
    }
    return false;
}

static bool has_notes(const Row *result)
{
    return result->status == STATUS_OK && (result->flags || result->stage == STAGE_ELIMINATED);
}

static void choose_columns(const Listing *listing, Block *block)
{
    const Table *table = listing->table;
    int objective = listing->ranking->metric;
    /* The problem's parameters lead, unless they are in the block's heading. */
    for (int problem = !block->compete; problem >= 0; problem--) {
        for (int i = 0; i < (int)table->params->len; i++) {
            if (!listing->fixed[i] && is_problem(listing, i) == problem &&
                any_has_param(table, block, i))
                g_array_append_val(block->params, i);
        }
    }
    if (objective >= 0)
        g_array_append_val(block->metrics, objective);
    for (int i = 0; i < (int)table->metrics->len && block->metrics->len < MOST_METRICS; i++) {
        if (i != objective && any_has_metric(table, block, i))
            g_array_append_val(block->metrics, i);
    }
    for (guint i = 0; i < block->count; i++) {
        block->has_spread = block->has_spread || !isnan(table_spread(table, block->rows[i]));
        block->has_notes |= has_notes(table_row(table, block->rows[i]));
    }
}

static void add_columns(TableWriter *writer, const Table *table, const Block *block)
{
    if (block->compete)
        table_writer_add_column(writer, "rank");
    for (guint i = 0; i < block->params->len; i++)
        table_writer_add_column(
            writer, table_param(table, g_array_index(block->params, int, i))->param.name);
    table_writer_add_column(writer, "time");
    if (block->has_spread)
        table_writer_add_column(writer, "spread");
    for (guint i = 0; i < block->metrics->len; i++)
        table_writer_add_column(writer,
                                table_metric(table, g_array_index(block->metrics, int, i))->name);
    if (block->compete)
        table_writer_add_column(writer, "vs best");
    if (block->has_notes)
        table_writer_add_column(writer, "notes");
}

/* NULL for NAN. */
static char *format_fixed(double number, int decimals, const char *unit)
{
    if (isnan(number))
        return NULL;
    GString *out = g_string_new(NULL);
    number_append_fixed(out, number, decimals);
    return g_string_free(g_string_append(out, unit), false);
}

static char *format_metric(double number)
{
    if (isnan(number))
        return NULL;
    bool is_count = number == floor(number) && fabs(number) < 1e15;
    return is_count ? format_fixed(number, 0, "") : units_format_number(number);
}

static char *format_rank(const Ranking *ranking, size_t row)
{
    guint32 rank = ranking->rank[row];
    const char *mark = rank > 1 && ranking->tied[row] == TIED_YES ? "=" : "";
    return rank ? g_strdup_printf("%s%u", mark, rank) : g_strdup("-");
}

static char *format_standing(const Ranking *ranking, size_t row)
{
    if (ranking->rank[row] == 1)
        return g_strdup("best");
    if (ranking->tied[row] == TIED_YES)
        return g_strdup("tied");
    return format_fixed(ranking_slowdown(ranking, row), 2, "x");
}

static void put_metrics(TableWriter *writer, const Table *table, const Block *block, size_t row)
{
    for (guint i = 0; i < block->metrics->len; i++) {
        int metric = g_array_index(block->metrics, int, i);
        table_writer_take_figure(writer, format_metric(table_metric_value(table, row, metric)));
    }
}

/* What the compiler told of a config that was not run. */
static void put_build(TableWriter *writer, const Table *table, const Block *block, size_t row)
{
    table_writer_take_figure(writer, g_strdup(status_name(STATUS_BUILT)));
    if (block->has_spread)
        table_writer_take_figure(writer, g_strdup(""));
    put_metrics(writer, table, block, row);
}

static void put_measurements(TableWriter *writer, const Ranking *ranking, const Block *block,
                             size_t row)
{
    const Table *table = ranking->table;
    const Row *result = table_row(table, row);
    table_writer_take_figure(writer, units_format_time(result->time_ms));
    if (block->has_spread)
        table_writer_take_figure(writer, format_fixed(100 * table_spread(table, row), 1, "%"));
    put_metrics(writer, table, block, row);
    if (block->compete)
        table_writer_take_figure(writer, format_standing(ranking, row));
    if (has_notes(result)) {
        g_autofree char *notes = result->stage == STAGE_ELIMINATED
                                     ? g_strjoin(" ", "eliminated", result->flags, NULL)
                                     : g_strdup(result->flags);
        table_writer_put_remark(writer, notes);
    }
}

static void put_row(TableWriter *writer, const Ranking *ranking, const Block *block, size_t row)
{
    const Row *result = table_row(ranking->table, row);
    if (block->compete)
        table_writer_take_figure(writer, format_rank(ranking, row));
    for (guint i = 0; i < block->params->len; i++)
        table_writer_put_value(
            writer, table_value(ranking->table, row, g_array_index(block->params, int, i)));
    if (result->status == STATUS_OK) {
        put_measurements(writer, ranking, block, row);
    } else if (result->status == STATUS_BUILT && block->metrics->len) {
        put_build(writer, ranking->table, block, row);
    } else {
        g_autofree char *outcome = results_outcome(result);
        table_writer_put_remark(writer, outcome);
    }
    if (status_is_failure(result->status))
        table_writer_style_row(writer, EMPHASIS_BAD);
    else if (block->compete && ranking->rank[row] == 1)
        table_writer_style_row(writer, EMPHASIS_GOOD);
    table_writer_end_row(writer);
}

static void print_block(const Listing *listing, const guint32 *rows, guint count, bool compete)
{
    g_autoptr(GArray) params = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) metrics = g_array_new(false, false, sizeof(int));
    Block block = {rows, count, compete, params, .metrics = metrics};
    choose_columns(listing, &block);
    format_print_line(listing->out, listing->format, EMPHASIS_PLAIN, "");
    if (compete)
        print_bindings(listing, rows[0], false);
    g_autoptr(TableWriter) writer = table_writer_new(listing->out, listing->format);
    add_columns(writer, listing->table, &block);
    for (guint i = 0; i < count && !ferror(listing->out); i++)
        put_row(writer, listing->ranking, &block, rows[i]);
    table_writer_finish(writer);
}

/* Where the problem of rows[start] ends. */
static guint end_of_problem(const Ranking *ranking, const GArray *rows, guint start)
{
    guint end = start + 1;
    while (end < rows->len &&
           ranking->problem[select_at(rows, end)] == ranking->problem[select_at(rows, start)])
        end++;
    return end;
}

/* One row a problem, each its winner, reads best as one table. */
static bool has_contest(const Ranking *ranking, const GArray *rows)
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
    Listing listing = {out, format, ranking, table, fixed};
    print_heading(&listing, rows->len);
    bool compete = has_contest(ranking, rows);
    for (guint start = 0, end; start < rows->len; start = end) {
        end = compete ? end_of_problem(ranking, rows, start) : rows->len;
        print_block(&listing, &g_array_index(rows, guint32, start), end - start, compete);
    }
}
