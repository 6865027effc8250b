#include "report/diff_columns.h"

#include "analysis/result_columns.h"
#include "base/json.h"
#include "base/number.h"
#include "base/units.h"
#include "report/cells.h"

/* One run's result in a pair. */
typedef struct {
    const Ranking *ranking;
    guint32 row; /* NO_ROW if the run lacks the point */
} Side;

static const DiffRow *row_of(const CellRef *at)
{
    return at->source;
}

static const Pair *pair_of(const CellRef *at)
{
    return row_of(at)->pair;
}

static Side base_side(const CellRef *at)
{
    return (Side){row_of(at)->comparison->base, pair_of(at)->base_row};
}

static Side new_side(const CellRef *at)
{
    return (Side){row_of(at)->comparison->other, pair_of(at)->new_row};
}

/* Returns the side whose parameters label the row. */
static Side labelling_side(const CellRef *at)
{
    return pair_of(at)->new_row == NO_ROW ? base_side(at) : new_side(at);
}

bool diff_is_untested(const Pair *pair)
{
    return !isnan(pair->ratio) && isnan(pair->low);
}

Emphasis diff_verdict_emphasis(Verdict verdict)
{
    if (verdict == VERDICT_FASTER || verdict == VERDICT_FIXED)
        return EMPHASIS_GOOD;
    return verdict == VERDICT_SLOWER || verdict == VERDICT_BROKE ? EMPHASIS_BAD : EMPHASIS_FAINT;
}

/* Parameters and configs. */

static Value param_of(Side side, const char *name)
{
    return side.row == NO_ROW ? value_missing()
                              : table_value_named(side.ranking->table, side.row, name);
}

static Value get_param(const CellRef *at)
{
    Side side = labelling_side(at);
    if (row_of(at)->configs_apart && !split_is_problem(side.ranking->split, at->column->name))
        return value_missing();
    return param_of(side, at->column->name);
}

/* In kbench-tui, two winners share one column for each parameter: "32→64". */
static void format_param_change(const CellRef *at, CellText *cell)
{
    Value before = param_of(base_side(at), at->column->name);
    Value after = param_of(new_side(at), at->column->name);
    if (before.type != VALUE_MISSING && after.type != VALUE_MISSING &&
        !value_equal(before, after)) {
        format_value(cell->text, before);
        g_string_append(cell->text, "→");
        cell->emphasis = EMPHASIS_STRONG;
    }
    format_value(cell->text, after.type == VALUE_MISSING ? before : after);
}

/* Returns the result's problem, or else its config. */
static Point *part_of_point(Side side, bool problem)
{
    Point *point = table_point(side.ranking->table, side.row);
    int kept = 0;
    for (int i = 0; i < point->count; i++) {
        if (split_is_problem(side.ranking->split, point->bindings[i].param.name) == problem)
            point->bindings[kept++] = point->bindings[i];
    }
    point->count = kept;
    return point;
}

static void write_params(const CellRef *at, GString *out, bool json G_GNUC_UNUSED)
{
    Side side = labelling_side(at);
    g_autoptr(Point) point = row_of(at)->configs_apart ? part_of_point(side, true)
                                                       : table_point(side.ranking->table, side.row);
    result_append_params(out, point);
}

static void write_config(const CellRef *at, GString *out, bool json)
{
    Side side = column_is(at->column, "base_config") ? base_side(at) : new_side(at);
    if (side.row == NO_ROW || !side.ranking->rank[side.row]) {
        g_string_append(out, json ? "null" : "");
        return;
    }
    g_autoptr(Point) config = part_of_point(side, false);
    g_autofree char *text = point_describe(config);
    if (json)
        result_append_params(out, config);
    else
        g_string_append(out, text);
}

static void format_config(const CellRef *at, CellText *cell)
{
    write_config(at, cell->text, false);
}

/* Times, and values of the objective. */

static double time_of(Side side)
{
    return side.row == NO_ROW ? NAN : table_row(side.ranking->table, side.row)->time_ms;
}

static double get_base_time(const CellRef *at)
{
    return time_of(base_side(at));
}

static double get_new_time(const CellRef *at)
{
    return time_of(new_side(at));
}

static double value_of(const CellRef *at, Side side, int column)
{
    return side.row == NO_ROW
               ? NAN
               : comparison_value(row_of(at)->comparison, side.ranking->table, side.row, column);
}

static double get_base_value(const CellRef *at)
{
    return value_of(at, base_side(at), row_of(at)->comparison->base_column);
}

static double get_new_value(const CellRef *at)
{
    return value_of(at, new_side(at), row_of(at)->comparison->other_column);
}

static void format_side(const CellRef *at, Side side, double value, CellText *cell)
{
    cell->emphasis = EMPHASIS_FAINT;
    Status status =
        side.row == NO_ROW ? STATUS_OK : table_row(side.ranking->table, side.row)->status;
    if (status != STATUS_OK) {
        g_string_append(cell->text,
                        cell->in_tui && status_is_failure(status) ? "failed" : status_name(status));
        return;
    }
    if (isnan(value)) {
        g_string_append(cell->text, cell->in_tui ? NO_VALUE : "-");
        return;
    }
    g_autofree char *text = row_of(at)->comparison->objective.metric ? units_format_number(value)
                                                                     : units_format_time(value);
    g_string_append(cell->text, text);
    cell->emphasis = EMPHASIS_PLAIN;
}

static void format_base(const CellRef *at, CellText *cell)
{
    format_side(at, base_side(at), get_base_value(at), cell);
}

static void format_new(const CellRef *at, CellText *cell)
{
    format_side(at, new_side(at), get_new_value(at), cell);
}

/* The change, its interval and its verdict. */

static double get_ratio(const CellRef *at)
{
    return pair_of(at)->ratio;
}

/* A point that broke sorts as the worst change. */
static double get_change(const CellRef *at)
{
    return pair_of(at)->verdict == VERDICT_BROKE ? INFINITY : get_ratio(at);
}

static double get_interval_low(const CellRef *at)
{
    return pair_of(at)->low;
}

static Value get_verdict(const CellRef *at)
{
    return column_text_value(verdict_name(pair_of(at)->verdict));
}

static Value get_pairs(const CellRef *at)
{
    return pair_of(at)->pairs ? value_int(pair_of(at)->pairs) : value_missing();
}

/* Appends " ±2", padded to two digits. The interval is lopsided, so this gives the side that faces
 * no change, on which the verdict rests. */
static void append_margin(GString *out, const Pair *pair)
{
    double margin = pair->ratio > 1 ? pair->ratio - pair->low : pair->high - pair->ratio;
    g_string_append(out, " ±");
    size_t start = out->len;
    number_append_fixed(out, ceil(margin * 100), 0);
    if (out->len == start + 1)
        g_string_append_c(out, ' ');
}

static char *short_verdict(const CellRef *at)
{
    const Pair *pair = pair_of(at);
    bool is_open = pair->verdict == VERDICT_UNSURE || diff_is_untested(pair);
    if (is_open && comparison_is_settling(row_of(at)->comparison))
        return g_strdup("testing");
    return g_strconcat(verdict_name(pair->verdict), diff_is_untested(pair) ? "?" : "", NULL);
}

static void format_change(const CellRef *at, CellText *cell)
{
    const Pair *pair = pair_of(at);
    cell->emphasis = diff_verdict_emphasis(pair->verdict);
    if (!isnan(pair->ratio) && cell->in_tui)
        g_string_printf(cell->text, "%+.0f%%", round((pair->ratio - 1) * 100) + 0.0);
    else if (!isnan(pair->ratio))
        comparison_append_percent(cell->text, pair->ratio);

    if (row_of(at)->many_runs) {
        g_autofree char *verdict = short_verdict(at);
        g_string_append_printf(cell->text, " %-7s", verdict);
    } else if (cell->in_tui && !isnan(pair->ratio) && !isnan(pair->low)) {
        append_margin(cell->text, pair);
    }
}

static void format_interval(const CellRef *at, CellText *cell)
{
    const Pair *pair = pair_of(at);
    if (isnan(pair->low))
        return;
    comparison_append_percent(cell->text, pair->low);
    if (!isnan(pair->high))
        comparison_append_percent(g_string_append(cell->text, " to "), pair->high);
}

static void write_interval(const CellRef *at, GString *out, bool json)
{
    const Pair *pair = pair_of(at);
    if (!isnan(pair->low))
        column_write_numbers(out, (double[]){pair->low, pair->high}, 2, json);
    else if (json)
        g_string_append(out, "null");
}

static void format_verdict(const CellRef *at, CellText *cell)
{
    const Pair *pair = pair_of(at);
    cell->emphasis = diff_verdict_emphasis(pair->verdict);
    if (cell->in_tui) {
        g_autofree char *verdict = short_verdict(at);
        g_string_append(cell->text, verdict);
        return;
    }
    const char *cause = NULL;
    if (pair->verdict == VERDICT_BROKE && !row_of(at)->configs_apart)
        cause = table_row(new_side(at).ranking->table, pair->new_row)->error;
    g_string_append(cell->text, verdict_name(pair->verdict));
    if (diff_is_untested(pair))
        g_string_append(cell->text, " (untested)");
    else if (cause)
        g_string_append_printf(cell->text, ": %s", cause);
    cell->spans = cause != NULL;
}

/* The places are those in a command's table, kbench-tui, CSV and JSON. */
static const Column all_columns[] = {
    {"params", .places = {0, 0, 0, 10}, .write = write_params},
    {.kind = COLUMN_OF_PARAM, .places = {10, 0, 10, 0}, .value = get_param},
    {.kind = COLUMN_OF_PARAM,
     .places = {0, 10, 0, 0},
     .value = get_param,
     .format = format_param_change,
     .fit = FIT_SCROLLS},
    {"base_ms", .places = {0, 0, 20, 20}, .number = get_base_time},
    {"new_ms", .places = {0, 0, 21, 21}, .number = get_new_time},
    {"base_value", "A", .places = {20, 20, 30, 30}, .number = get_base_value, .format = format_base,
     .width = 8},
    {"new_value", "B", .places = {30, 30, 31, 31}, .number = get_new_value, .format = format_new,
     .width = 8},
    {"change", .places = {40, 40, 0, 0}, .number = get_change, .format = format_change,
     .highest_first = true},
    {"ratio", .places = {0, 0, 40, 40}, .number = get_ratio},
    {"ci", "interval", .places = {50, 0, 50, 50}, .number = get_interval_low,
     .format = format_interval, .write = write_interval, .optional = true},
    {"verdict", .places = {60, 60, 60, 60}, .value = get_verdict, .format = format_verdict,
     .left = true},
    {"pairs", .places = {55, 55, 90, 65}, .value = get_pairs, .optional = true, .fit = FIT_SPARE},
    {"base_config", "best in A", .places = {70, 0, 70, 70}, .format = format_config,
     .write = write_config, .left = true},
    {"new_config", "best in B", .places = {80, 0, 80, 80}, .format = format_config,
     .write = write_config, .left = true},
};

GArray *diff_columns(const GPtrArray *params, ColumnUse use)
{
    g_autoptr(GArray) listed = columns_for_use(all_columns, G_N_ELEMENTS(all_columns), use);
    GArray *columns = g_array_new(false, false, sizeof(Column));
    for (guint i = 0; i < listed->len; i++) {
        Column column = *column_at(listed, i);
        if (column.kind != COLUMN_OF_PARAM) {
            g_array_append_val(columns, column);
            continue;
        }
        for (guint param = 0; param < params->len; param++) {
            column.name = params->pdata[param];
            column.title = column.name;
            g_array_append_val(columns, column);
        }
    }
    return columns;
}

DiffRow diff_row(const MultiCompare *multi, const Column *column, size_t row)
{
    return (DiffRow){multi_compare_comparison(multi, column->index),
                     multi_compare_pair(multi, row, column->index),
                     .many_runs = multi_compare_others(multi) > 1};
}

static Value sort_key(const MultiCompare *multi, const Column *column, size_t row)
{
    if (!column)
        return value_int((int64_t)row);
    DiffRow source = diff_row(multi, column, row);
    return source.pair ? column_value(&(CellRef){column, &source, 0}) : value_missing();
}

void diff_sort(MultiCompare *multi, const Column *column, bool descending)
{
    guint count = multi->pairs->len;
    g_autofree Value *keys = g_new(Value, count);
    for (guint row = 0; row < count; row++)
        keys[row] = sort_key(multi, column, row);
    g_autoptr(GArray) order = column_sort_values(keys, count, descending);
    GArray *sorted = g_array_sized_new(false, false, sizeof(Pair), count);
    for (guint i = 0; i < count; i++)
        g_array_append_vals(sorted, multi_compare_pair(multi, g_array_index(order, guint32, i), 0),
                            1);
    g_array_unref(multi->pairs);
    multi->pairs = sorted;
}
