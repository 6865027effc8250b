#include "report/diff.h"

#include <math.h>

#include "base/number.h"
#include "base/units.h"
#include "export/export.h"
#include "report/results.h"

typedef struct {
    FILE *out;
    Format format;
    const Comparison *comparison;
    bool best;
    GPtrArray *names; /* the parameters that have a column */
    GString *fixed;   /* those that people get in the heading: " N=256 K=256" */
    TableWriter *writer;
    bool any_tested;
} Changes;

static bool is_fixed_in_both(const Comparison *comparison, const char *name, Value *value)
{
    const Table *a = comparison->base->table, *b = comparison->other->table;
    int in_a = table_find_param(a, name), in_b = table_find_param(b, name);
    if (in_a < 0 || in_b < 0 || !results_is_fixed(a, in_a) || !results_is_fixed(b, in_b))
        return false;
    *value = table_value(a, 0, in_a);
    return value_equal(*value, table_value(b, 0, in_b));
}

/* Adds the names of the problem or of the config, but not those that are in `seen`. */
static void add_names(Changes *changes, const Ranking *ranking, const Table *seen, bool problem)
{
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        const char *name = table_param(ranking->table, i)->param.name;
        Value value;
        if ((seen && table_find_param(seen, name) >= 0) ||
            split_is_problem(ranking->split, name) != problem)
            continue;
        if (format_is_for_people(changes->format) &&
            is_fixed_in_both(changes->comparison, name, &value)) {
            g_string_append_printf(changes->fixed, " %s=", name);
            value_append(changes->fixed, value);
        } else {
            g_ptr_array_add(changes->names, (char *)name);
        }
    }
}

/* The problem's parameters lead. Winners have their configs in columns of their own. */
static void choose_names(Changes *changes)
{
    const Comparison *comparison = changes->comparison;
    for (int problem = true; problem >= changes->best; problem--) {
        add_names(changes, comparison->base, NULL, problem);
        add_names(changes, comparison->other, comparison->base->table, problem);
    }
}

/* The row's problem or its config. */
static Point *part_of_point(const Ranking *ranking, guint32 row, bool problem)
{
    Point *point = table_point(ranking->table, row);
    int kept = 0;
    for (int i = 0; i < point->count; i++) {
        if (split_is_problem(ranking->split, point->bindings[i].param.name) == problem)
            point->bindings[kept++] = point->bindings[i];
    }
    point->count = kept;
    return point;
}

static void put_point(TableWriter *writer, const Point *point)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_autofree char *text = point_describe(point);
    export_append_params(json, point);
    table_writer_put_json(writer, json->str, text);
}

static void put_params(const Changes *changes, const Pair *pair)
{
    bool in_new = pair->new_row != NO_ROW;
    const Ranking *ranking = in_new ? changes->comparison->other : changes->comparison->base;
    guint32 row = in_new ? pair->new_row : pair->base_row;
    g_autoptr(Point) point =
        changes->best ? part_of_point(ranking, row, true) : table_point(ranking->table, row);
    if (format_is_json(changes->format)) {
        put_point(changes->writer, point);
        return;
    }
    for (guint i = 0; i < changes->names->len; i++)
        table_writer_put_value(changes->writer, point_get(point, changes->names->pdata[i]));
}

static void put_winner(TableWriter *writer, const Ranking *ranking, guint32 row)
{
    if (row == NO_ROW || !ranking->rank[row]) {
        table_writer_put_text(writer, NULL);
        return;
    }
    g_autoptr(Point) config = part_of_point(ranking, row, false);
    put_point(writer, config);
}

static double time_of(const Ranking *ranking, guint32 row)
{
    return row == NO_ROW ? NAN : table_row(ranking->table, row)->time_ms;
}

static void put_for_programs(TableWriter *writer, const Comparison *comparison, const Pair *pair)
{
    table_writer_put_number(writer, time_of(comparison->base, pair->base_row));
    table_writer_put_number(writer, time_of(comparison->other, pair->new_row));
    table_writer_put_number(writer, pair->ratio);
    if (isnan(pair->low))
        table_writer_put_text(writer, NULL);
    else
        table_writer_put_numbers(writer, (double[]){pair->low, pair->high}, 2);
    table_writer_put_text(writer, verdict_name(pair->verdict));
}

static char *format_outcome(const Ranking *ranking, guint32 row)
{
    if (row == NO_ROW)
        return g_strdup("-");
    const Row *result = table_row(ranking->table, row);
    return result->status == STATUS_OK ? units_format_time(result->time_ms)
                                       : g_strdup(status_name(result->status));
}

static void append_percent(GString *out, double ratio)
{
    double percent = round((ratio - 1) * 1000) / 10;
    g_string_append(out, percent < 0 ? "-" : "+");
    number_append_fixed(out, fabs(percent), fabs(percent) < 10);
    g_string_append_c(out, '%');
}

/* "+4.1%", or with `up_to` "+2.0% to +6.2%". NULL for NAN. */
static char *format_change(double ratio, double up_to)
{
    if (isnan(ratio))
        return NULL;
    GString *out = g_string_new(NULL);
    append_percent(out, ratio);
    if (!isnan(up_to))
        append_percent(g_string_append(out, " to "), up_to);
    return g_string_free(out, false);
}

static bool is_untested(const Pair *pair)
{
    return !isnan(pair->ratio) && isnan(pair->low);
}

static void put_for_people(const Changes *changes, const Pair *pair)
{
    const Comparison *comparison = changes->comparison;
    TableWriter *writer = changes->writer;
    table_writer_take_figure(writer, format_outcome(comparison->base, pair->base_row));
    table_writer_take_figure(writer, format_outcome(comparison->other, pair->new_row));
    table_writer_take_figure(writer, format_change(pair->ratio, NAN));
    if (changes->any_tested)
        table_writer_take_figure(writer, format_change(pair->low, pair->high));
    const char *cause = pair->verdict == VERDICT_BROKE && !changes->best
                            ? table_row(comparison->other->table, pair->new_row)->error
                            : NULL;
    g_autofree char *verdict = is_untested(pair)
                                   ? g_strconcat(verdict_name(pair->verdict), " (untested)", NULL)
                                   : g_strjoin(": ", verdict_name(pair->verdict), cause, NULL);
    (cause ? table_writer_put_remark : table_writer_put_text)(writer, verdict);
    if (pair->verdict == VERDICT_SLOWER || pair->verdict == VERDICT_BROKE)
        table_writer_style_row(writer, EMPHASIS_BAD);
    else if (pair->verdict == VERDICT_FASTER || pair->verdict == VERDICT_FIXED)
        table_writer_style_row(writer, EMPHASIS_GOOD);
}

static void put_pair(const Changes *changes, const Pair *pair)
{
    put_params(changes, pair);
    if (format_is_for_people(changes->format))
        put_for_people(changes, pair);
    else
        put_for_programs(changes->writer, changes->comparison, pair);
    if (changes->best) {
        put_winner(changes->writer, changes->comparison->base, pair->base_row);
        put_winner(changes->writer, changes->comparison->other, pair->new_row);
    }
    table_writer_end_row(changes->writer);
}

static void add_columns(const Changes *changes)
{
    static const char *const titles[][2] = {
        {"base_ms", "A"},
        {"new_ms", "B"},
        {"ratio", "change"},
        {"ci", "interval"},
        {"verdict", "verdict"},
        {"base_config", "best in A"},
        {"new_config", "best in B"},
    };
    enum { INTERVAL = 3, WINNERS = 5 };
    bool for_people = format_is_for_people(changes->format);
    if (format_is_json(changes->format))
        table_writer_add_column(changes->writer, "params");
    for (guint i = 0; i < changes->names->len && !format_is_json(changes->format); i++)
        table_writer_add_column(changes->writer, changes->names->pdata[i]);
    for (size_t i = 0; i < (changes->best ? G_N_ELEMENTS(titles) : WINNERS); i++) {
        if (i != INTERVAL || changes->any_tested || !for_people)
            table_writer_add_column(changes->writer, titles[i][for_people]);
    }
}

G_GNUC_PRINTF(3, 4)
static void say(const Changes *changes, Emphasis style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    format_print_line(changes->out, changes->format, style, line);
}

static void print_circumstances(const Changes *changes)
{
    const Comparison *comparison = changes->comparison;
    g_autofree char *base = results_title(comparison->base->table->run);
    g_autofree char *other = results_title(comparison->other->table->run);
    say(changes, EMPHASIS_PLAIN, "A is %s", base);
    say(changes, EMPHASIS_PLAIN, "B is %s", other);
    for (guint i = 0; i < comparison->differences->len; i++) {
        const Difference *difference = comparison->differences->pdata[i];
        g_autofree char *change = difference_describe(difference, "->");
        say(changes, EMPHASIS_PLAIN, "%s %s: %s", difference->name,
            g_str_equal(difference->name, FACT_FLAGS) ? "differ" : "differs", change);
    }
    if (changes->fixed->len)
        say(changes, EMPHASIS_PLAIN, "all with%s", changes->fixed->str);
    format_print_line(changes->out, changes->format, EMPHASIS_PLAIN, "");
}

/* Markdown leads with the summary, and carries the warnings, which its reader would not see. */
static void print_heading(const Changes *changes)
{
    bool markdown = changes->format == FORMAT_MARKDOWN;
    g_autofree char *summary = comparison_summary(changes->comparison, ", ");
    g_auto(GStrv) warnings = markdown ? comparison_warnings(changes->comparison) : NULL;
    if (!markdown)
        print_circumstances(changes);
    say(changes, EMPHASIS_STRONG, "%s", summary);
    format_print_line(changes->out, changes->format, EMPHASIS_PLAIN, "");
    for (char **warning = warnings; warning && *warning; warning++)
        say(changes, EMPHASIS_PLAIN, "Warning: %s", *warning);
    if (markdown)
        print_circumstances(changes);
}

static int worst_first(const void *first, const void *second)
{
    static const int urgency[VERDICT_COUNT] = {
        [VERDICT_BROKE] = 7, [VERDICT_SLOWER] = 6, [VERDICT_REMOVED] = 5, [VERDICT_FASTER] = 4,
        [VERDICT_FIXED] = 3, [VERDICT_ADDED] = 2,  [VERDICT_UNSURE] = 1};
    const Pair *a = first, *b = second;
    if (a->verdict != b->verdict || (a->verdict != VERDICT_SLOWER && a->verdict != VERDICT_FASTER))
        return urgency[b->verdict] - urgency[a->verdict];
    int order = (a->ratio > b->ratio) - (a->ratio < b->ratio);
    return a->verdict == VERDICT_FASTER ? order : -order;
}

static void print_rows(Changes *changes, const GArray *pairs, guint first, guint end)
{
    changes->writer = table_writer_new(changes->out, changes->format);
    add_columns(changes);
    for (guint i = first; i < end && !ferror(changes->out); i++)
        put_pair(changes, &g_array_index(pairs, Pair, i));
    table_writer_finish(changes->writer);
    g_clear_pointer(&changes->writer, table_writer_free);
}

/* A long table shows its first changes, and folds the rest away. */
static void print_markdown_rows(Changes *changes, const GArray *pairs)
{
    enum { MOST_IN_SIGHT = 20 };
    const size_t *counts = changes->comparison->counts;
    guint changed = pairs->len - (guint)(counts[VERDICT_SAME] + counts[VERDICT_UNSURE]);
    guint shown = pairs->len <= MOST_IN_SIGHT ? pairs->len : MIN(changed, MOST_IN_SIGHT);
    if (shown)
        print_rows(changes, pairs, 0, shown);
    if (shown == pairs->len)
        return;
    fprintf(changes->out, "\n<details><summary>%s %u %s</summary>\n\n", shown ? "The other" : "All",
            pairs->len - shown, pairs->len - shown == 1 ? "point" : "points");
    print_rows(changes, pairs, shown, pairs->len);
    fputs("\n</details>\n", changes->out);
}

void diff_print(FILE *out, Format format, const Comparison *comparison, bool best)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) fixed = g_string_new(NULL);
    g_autoptr(GArray) pairs = g_array_copy(comparison->pairs);
    Changes changes = {out, format, comparison, best, names, .fixed = fixed};
    choose_names(&changes);
    bool any_untested = false;
    for (guint i = 0; i < pairs->len; i++) {
        changes.any_tested |= !isnan(g_array_index(pairs, Pair, i).low);
        any_untested |= is_untested(&g_array_index(pairs, Pair, i));
    }
    if (format_is_for_people(format)) {
        print_heading(&changes);
        g_array_sort(pairs, worst_first);
    }
    if (format == FORMAT_MARKDOWN)
        print_markdown_rows(&changes, pairs);
    else
        print_rows(&changes, pairs, 0, pairs->len);
    if (any_untested && format_is_for_people(format)) {
        format_print_line(out, format, EMPHASIS_PLAIN, "");
        say(&changes, EMPHASIS_FAINT,
            "untested: too few samples to tell a change from noise; run with --repeat 5");
    }
}
