/* The list of columns is at the end of this file, after the functions that it names. */
#include "analysis/result_columns.h"

#include "analysis/summary.h"
#include "base/json.h"
#include "base/number.h"
#include "base/units.h"
#include "results/speedup.h"

static const Ranking *ranking_of(const CellRef *at)
{
    return at->source;
}

static const Table *table_of(const CellRef *at)
{
    return ranking_of(at)->table;
}

static const Row *row_of(const CellRef *at)
{
    return table_row(table_of(at), at->row);
}

char *result_outcome(const Row *result)
{
    return g_strjoin(": ", status_name(result->status), result->error, NULL);
}

bool result_is_racing(const Row *result)
{
    return result->flags && g_str_has_prefix(result->flags, FLAG_RACING);
}

bool result_has_warning(const Row *result)
{
    static const char *const harmless[] = {FLAG_RACING, FLAG_TRIED, FLAG_BASELINE,
                                           (FLAG_RACING " " FLAG_BASELINE), NULL};
    return result->flags && !g_strv_contains(harmless, result->flags);
}

const char *result_stage_mark(Stage stage)
{
    static const char *const marks[STAGE_COUNT] = {
        [STAGE_FINALIST] = "* ", [STAGE_MEASURED] = "", [STAGE_ELIMINATED] = "x "};
    return marks[stage];
}

bool result_leads(const Ranking *ranking, size_t row)
{
    guint32 rank = ranking->rank[row];
    return rank == 1 || (rank > 1 && ranking->tied[row] == TIED_YES);
}

/* Values. */

static Value get_run(const CellRef *at)
{
    return value_int(table_of(at)->run->id);
}

static Value get_param(const CellRef *at)
{
    return table_value(table_of(at), at->row, at->column->index);
}

static Value get_status(const CellRef *at)
{
    return column_text_value(status_name(row_of(at)->status));
}

static Value get_stage(const CellRef *at)
{
    return column_text_value(stage_name(row_of(at)->stage));
}

static Value get_error(const CellRef *at)
{
    return column_text_value(row_of(at)->error);
}

static Value get_device(const CellRef *at)
{
    return column_text_value(row_of(at)->device);
}

static Value verified_value(Verified verified)
{
    return verified == VERIFIED_UNKNOWN ? value_missing() : value_bool(verified == VERIFIED_YES);
}

static Value get_verified(const CellRef *at)
{
    return verified_value(row_of(at)->verified);
}

static Value get_fully_checked(const CellRef *at)
{
    return verified_value(row_of(at)->fully_checked);
}

static Value get_unchecked(const CellRef *at)
{
    return column_text_value(row_of(at)->unchecked);
}

static Value get_tied(const CellRef *at)
{
    Tied tied = ranking_of(at)->tied[at->row];
    return tied == TIED_YES || tied == TIED_NO ? value_bool(tied == TIED_YES) : value_missing();
}

static Value get_rank(const CellRef *at)
{
    guint32 rank = ranking_of(at)->rank[at->row];
    return rank ? value_int(rank) : value_missing();
}

static double get_rank_number(const CellRef *at)
{
    guint32 rank = ranking_of(at)->rank[at->row];
    return rank ? (double)rank : NAN;
}

/* Gives the first of the result's notes. format_notes gives all of them. */
static Value get_notes(const CellRef *at)
{
    const Row *result = row_of(at);
    if (result->status != STATUS_OK)
        return value_missing();
    return result->stage == STAGE_ELIMINATED ? get_stage(at) : column_text_value(result->flags);
}

static double get_time(const CellRef *at)
{
    return row_of(at)->time_ms;
}

static double get_time_summary(const CellRef *at)
{
    Summary summary;
    if (!summary_of(table_of(at), at->row, -1, &summary))
        return NAN;
    return summary.values[at->column->index];
}

static double get_spread(const CellRef *at)
{
    return table_spread(table_of(at), at->row);
}

static double get_slowdown(const CellRef *at)
{
    return ranking_slowdown(ranking_of(at), at->row);
}

static double get_metric(const CellRef *at)
{
    return table_metric_value(table_of(at), at->row, at->column->index);
}

/* Cells for people. */

static void format_rank(const CellRef *at, CellText *cell)
{
    const Ranking *ranking = ranking_of(at);
    guint32 rank = ranking->rank[at->row];
    if (ranking->split->plain)
        number_append_int(cell->text, row_of(at)->position);
    else if (!rank)
        g_string_append(cell->text, cell->in_tui ? NO_VALUE : "-");
    else if (rank > 1 && result_leads(ranking, at->row))
        g_string_printf(cell->text, "=%u", rank);
    else
        number_append_int(cell->text, rank);
    cell->emphasis = rank == 1 ? EMPHASIS_ACCENT : EMPHASIS_FAINT;
}

/* A result that is not ok shows its outcome in place of its time, and of all that follows. One that
 * was only built still has its build's metrics to show. */
static void format_time_or_outcome(const CellRef *at, CellText *cell)
{
    const Row *result = row_of(at);
    if (result->status != STATUS_OK) {
        g_autofree char *outcome = result_outcome(result);
        g_string_append(cell->text, outcome);
        cell->emphasis = status_is_failure(result->status) ? EMPHASIS_BAD : EMPHASIS_FAINT;
        cell->spans = !cell->in_tui || result->status != STATUS_BUILT;
        return;
    }
    if (cell->in_tui) {
        g_string_append(cell->text,
                        result_is_racing(result) ? "› " : result_stage_mark(result->stage));
        if (result_has_warning(result))
            g_string_append(cell->text, row_has_flag(result, FLAG_LOWER_BOUND) ? "> " : "! ");
    }
    g_autofree char *time = units_format_time(result->time_ms);
    g_string_append(cell->text, cell->in_tui && isnan(result->time_ms) ? NO_VALUE : time);
    cell->emphasis = result_has_warning(result) ? EMPHASIS_BAD : EMPHASIS_STRONG;
}

static void format_spread(const CellRef *at, CellText *cell)
{
    double share = get_spread(at);
    cell->emphasis = EMPHASIS_FAINT;
    if (isnan(share))
        return;
    int decimals = cell->in_tui && share >= 0.0995 ? 0 : 1;
    number_append_fixed(cell->text, share * 100, decimals);
    g_string_append_c(cell->text, '%');
}

static void format_slowdown(const CellRef *at, CellText *cell)
{
    const Ranking *ranking = ranking_of(at);
    double slowdown = get_slowdown(at);
    if (result_leads(ranking, at->row))
        cell->emphasis = EMPHASIS_GOOD;
    if (ranking->rank[at->row] == 1) {
        g_string_append(cell->text, "best");
        return;
    }
    if (ranking->tied[at->row] == TIED_YES)
        g_string_append(cell->text, "tied ");
    if (ranking->tied[at->row] == TIED_UNSURE)
        g_string_append(cell->text, "unsure ");
    if (!isnan(slowdown) && cell->in_tui) {
        g_autofree char *digits = units_format_number(slowdown);
        bool is_bound = row_has_flag(row_of(at), FLAG_LOWER_BOUND);
        g_string_append_printf(cell->text, "%s%s×", is_bound ? "> " : "", digits);
    } else if (!isnan(slowdown)) {
        number_append_fixed(cell->text, slowdown, 2);
        g_string_append_c(cell->text, 'x');
    }
}

static void format_metric(const CellRef *at, CellText *cell)
{
    double number = get_metric(at);
    bool is_count = number == floor(number) && fabs(number) < (cell->in_tui ? 1e6 : 1e15);
    if (isnan(number)) {
        g_string_append(cell->text, cell->in_tui ? NO_VALUE : "");
    } else if (is_count) {
        number_append_fixed(cell->text, number, 0);
    } else {
        g_autofree char *digits = units_format_number(number);
        g_string_append(cell->text, digits);
    }
}

/* A command's table marks the baseline in its notes. */
static void format_speedup(const CellRef *at, CellText *cell)
{
    double speedup = get_metric(at);
    if (isnan(speedup)) {
        format_metric(at, cell);
    } else if (cell->in_tui && row_has_flag(row_of(at), FLAG_BASELINE)) {
        g_string_append(cell->text, FLAG_BASELINE);
        cell->emphasis = EMPHASIS_ACCENT;
    } else {
        number_append_fixed(cell->text, speedup, speedup < 0.1 ? 3 : 2);
        g_string_append(cell->text, cell->in_tui ? "×" : "x");
    }
}

static void format_notes(const CellRef *at, CellText *cell)
{
    const Row *result = row_of(at);
    Value first = get_notes(at);
    if (first.type == VALUE_MISSING)
        return;
    g_string_append(cell->text, first.text);
    if (result->stage == STAGE_ELIMINATED && result->flags)
        g_string_append_printf(cell->text, " %s", result->flags);
    cell->spans = true;
}

/* Lists and maps for programs. Only the samples are in CSV too. */

void result_append_params(GString *out, const Point *point)
{
    g_string_append_c(out, '{');
    for (int i = 0; i < point->count; i++)
        json_put_value(out, point->bindings[i].param.name, point->bindings[i].value);
    g_string_append_c(out, '}');
}

void result_append_stats(GString *out, const Table *table, size_t row)
{
    g_string_append_c(out, '{');
    for (int metric = -1; metric < (int)table->metrics->len; metric++) {
        Summary summary;
        if (!summary_of(table, row, metric, &summary))
            continue;
        for (int i = 0; i < SUMMARY_COUNT; i++) {
            g_autofree char *key =
                g_strconcat(summary_name(table, metric), "_", summary_labels[i], NULL);
            json_put_value(out, key, value_float(summary.values[i]));
        }
    }
    g_string_append_c(out, '}');
}

void result_append_problem(GString *out, const Ranking *ranking)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        const char *name = table_param(ranking->table, i)->param.name;
        if (split_is_problem(ranking->split, name))
            g_ptr_array_add(names, (char *)name);
    }
    g_ptr_array_add(names, NULL);
    json_append_texts(out, (const char *const *)names->pdata);
}

static void write_label(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    const char *stem = table_of(at)->run->stem;
    g_autoptr(Point) point = table_point(table_of(at), at->row);
    g_autofree char *label = point_label(point, stem ? stem : "");
    json_append_text(out, label);
}

static void write_params(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    g_autoptr(Point) point = table_point(table_of(at), at->row);
    result_append_params(out, point);
}

static void write_samples(const CellRef *at, GString *out, bool json)
{
    column_write_numbers(out, table_samples(table_of(at), at->row), row_of(at)->sample_count, json);
}

static void write_metrics(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    const Table *table = table_of(at);
    g_string_append_c(out, '{');
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, at->row, i);
        if (!isnan(value))
            json_put_value(out, table_metric(table, i)->name, value_float(value));
    }
    g_string_append_c(out, '}');
}

static void write_stats(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    result_append_stats(out, table_of(at), at->row);
}

static void write_problem(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    result_append_problem(out, ranking_of(at));
}

static void write_flags(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    const char *flags = row_of(at)->flags;
    g_auto(GStrv) words = g_strsplit(flags ? flags : "", " ", -1);
    json_append_texts(out, (const char *const *)words);
}

/* The places are those in a command's table, kbench-tui, CSV, JSON and the filter. */
static const Column all_columns[] = {
    {"run", .places = {0, 0, 0, 10, 0}, .value = get_run},
    {"point", .places = {0, 0, 0, 20, 0}, .write = write_label},
    {"params", .places = {0, 0, 0, 30, 0}, .write = write_params},
    {.kind = COLUMN_OF_PARAM,
     .places = {20, 20, 10, 0, 10},
     .value = get_param,
     .optional = true,
     .fit = FIT_SCROLLS},
    {"status", .places = {0, 0, 30, 40, 20}, .value = get_status},
    {"rank", .places = {10, 10, 60, 50, 50}, .number = get_rank_number, .value = get_rank,
     .format = format_rank},
    {"tied", .places = {0, 0, 0, 60, 0}, .value = get_tied},
    {"time", .places = {30, 30, 0, 0, 30}, .number = get_time, .format = format_time_or_outcome,
     .is_time = true, .width = 8},
    {"time_ms", .places = {0, 0, 20, 70, 40}, .number = get_time, .is_time = true},
    {"samples_ms", .places = {0, 0, 40, 80, 0}, .write = write_samples},
    {"spread", .tui_title = "±", .places = {40, 40, 0, 0, 0}, .number = get_spread,
     .format = format_spread, .optional = true, .fit = FIT_SPARE,
     .help = "the spread of the samples"},
    {"slowdown", "vs best", .places = {60, 50, 0, 0, 0}, .number = get_slowdown,
     .format = format_slowdown, .fit = FIT_SPARE, .width = 7, .help = "the slowdown, and its bar"},
    {"metrics", .places = {0, 0, 0, 90, 0}, .write = write_metrics},
    {.kind = COLUMN_OF_METRIC,
     .places = {50, 60, 50, 0, 200},
     .number = get_metric,
     .format = format_metric,
     .optional = true,
     .highest_first = true,
     .fit = FIT_SPARE},
    {"stats", .places = {0, 0, 0, 100, 0}, .write = write_stats},
    {"time_ms_p50", .places = {0, 0, 0, 0, 80}, .index = 0, .number = get_time_summary,
     .is_time = true},
    {"time_ms_p90", .places = {0, 0, 0, 0, 81}, .index = 1, .number = get_time_summary,
     .is_time = true},
    {"time_ms_p95", .places = {0, 0, 0, 0, 82}, .index = 2, .number = get_time_summary,
     .is_time = true},
    {"time_ms_p99", .places = {0, 0, 0, 0, 83}, .index = 3, .number = get_time_summary,
     .is_time = true},
    {"time_ms_avg", .places = {0, 0, 0, 0, 84}, .index = 4, .number = get_time_summary,
     .is_time = true},
    {"error", .places = {0, 0, 70, 110, 0}, .value = get_error},
    {"problem", .places = {0, 0, 0, 120, 0}, .write = write_problem},
    {"stage", .places = {0, 0, 0, 130, 60}, .value = get_stage},
    {"verified", .places = {0, 0, 80, 140, 0}, .value = get_verified},
    {"fully_checked", .places = {0, 0, 0, 142, 0}, .value = get_fully_checked},
    {"unchecked", .places = {0, 0, 0, 144, 0}, .value = get_unchecked},
    {"device", .places = {0, 0, 0, 150, 70}, .value = get_device},
    {"flags", .places = {0, 0, 0, 160, 0}, .write = write_flags},
    {"notes", .places = {100, 0, 0, 0, 0}, .value = get_notes, .format = format_notes,
     .optional = true, .left = true},
};

const Column *result_column(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all_columns); i++) {
        if (column_is(&all_columns[i], name))
            return &all_columns[i];
    }
    g_assert_not_reached();
}

static void add_params(GArray *columns, const Ranking *ranking, Column column, bool problem_first)
{
    guint end_of_problem = columns->len;
    for (column.index = 0; column.index < (int)ranking->table->params->len; column.index++) {
        column.name = table_param(ranking->table, column.index)->param.name;
        column.title = column.name;
        if (problem_first && split_is_problem(ranking->split, column.name))
            g_array_insert_val(columns, end_of_problem++, column);
        else
            g_array_append_val(columns, column);
    }
}

static bool is_of_objective(const Ranking *ranking, int metric)
{
    Objectives own = run_objectives(ranking->table->run);
    for (int i = 0, column; own.count > 1 && i < own.count; i++) {
        if (objective_find_column(own.all[i], ranking->table, &column) && column == metric)
            return true;
    }
    return metric == ranking->metric;
}

/* The objectives are always shown, and in a command's table they are the first metrics. The
 * speedup comes before the rest, so that it is the last to lose its place. */
static void add_metrics(GArray *columns, const Ranking *ranking, const Column *any, ColumnUse use)
{
    guint first = columns->len, after_objective = first;
    for (int i = 0; i < (int)ranking->table->metrics->len; i++) {
        Column column = *any;
        column.index = i;
        column.name = table_metric(ranking->table, i)->name;
        column.title = column.name;
        bool is_objective = is_of_objective(ranking, i);
        if (is_objective) {
            column.optional = false;
            column.fit = FIT_PINNED;
        }
        bool is_speedup =
            g_str_equal(column.name, METRIC_SPEEDUP) && (use == IN_TEXT || use == IN_TUI);
        if (is_speedup)
            column.format = format_speedup;
        guint place = is_speedup ? after_objective : columns->len;
        if (is_objective && use == IN_TEXT) {
            place = first;
            after_objective++;
        }
        g_array_insert_val(columns, place, column);
    }
}

GArray *result_columns(const Ranking *ranking, ColumnUse use)
{
    g_autoptr(GArray) listed = columns_for_use(all_columns, G_N_ELEMENTS(all_columns), use);
    GArray *columns = g_array_new(false, false, sizeof(Column));
    for (guint i = 0; i < listed->len; i++) {
        const Column *column = column_at(listed, i);
        if (column->kind == COLUMN_OF_PARAM)
            add_params(columns, ranking, *column, use == IN_TEXT || use == IN_TUI);
        else if (column->kind == COLUMN_OF_METRIC)
            add_metrics(columns, ranking, column, use);
        else
            g_array_append_vals(columns, column, 1);
    }
    return columns;
}
