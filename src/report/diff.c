#include "report/diff.h"

#include "base/json.h"
#include "report/diff_columns.h"
#include "report/results.h"
#include "results/inputs.h"

typedef struct {
    FILE *out;
    Format format;
    const Comparison *comparison;
    bool best;
    GPtrArray *names; /* the parameters that have a column */
    GString *fixed;   /* those that have one value, for the heading: " N=256 K=256" */
    GArray *columns;  /* of Column */
} DiffReport;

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
static void add_names(DiffReport *report, const Ranking *ranking, const Table *seen, bool problem)
{
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        const char *name = table_param(ranking->table, i)->param.name;
        Value value;
        if ((seen && table_find_param(seen, name) >= 0) ||
            split_is_problem(ranking->split, name) != problem)
            continue;
        if (format_is_for_people(report->format) &&
            is_fixed_in_both(report->comparison, name, &value)) {
            g_string_append_printf(report->fixed, " %s=", name);
            value_append(report->fixed, value);
        } else {
            g_ptr_array_add(report->names, (char *)name);
        }
    }
}

/* The problem's parameters come first. Winners have their configs in two columns of their own. */
static void choose_names(DiffReport *report)
{
    const Comparison *comparison = report->comparison;
    for (int problem = true; problem >= report->best; problem--) {
        add_names(report, comparison->base, NULL, problem);
        add_names(report, comparison->other, comparison->base->table, problem);
    }
}

static bool any_pair_has_value(const DiffReport *report, const Column *column)
{
    const GArray *pairs = report->comparison->pairs;
    for (guint i = 0; i < pairs->len; i++) {
        DiffRow row = {report->comparison, &g_array_index(pairs, Pair, i),
                       .configs_apart = report->best};
        if (column_value(&(CellRef){column, &row, 0}).type != VALUE_MISSING)
            return true;
    }
    return false;
}

static bool shows_column(const DiffReport *report, const Column *column)
{
    if (column_is(column, "base_config") || column_is(column, "new_config"))
        return report->best;
    if (column_is(column, "pairs"))
        return report->comparison->in_pairs;
    if (column_is(column, "base_value") || column_is(column, "new_value"))
        return format_is_for_people(report->format) || report->comparison->objective.metric;
    return !column->optional || !format_is_for_people(report->format) ||
           any_pair_has_value(report, column);
}

static GArray *choose_columns(const DiffReport *report)
{
    GArray *columns = diff_columns(report->names, format_column_use(report->format));
    for (guint i = columns->len; i-- > 0;) {
        if (!shows_column(report, column_at(columns, i)))
            g_array_remove_index(columns, i);
    }
    return columns;
}

static void put_pair(TableWriter *writer, const DiffReport *report, const Pair *pair)
{
    DiffRow row = {report->comparison, pair, .configs_apart = report->best};
    table_writer_put_cells(writer, report->columns, &row, 0);
    Emphasis emphasis = diff_verdict_emphasis(pair->verdict);
    if (emphasis != EMPHASIS_FAINT)
        table_writer_style_row(writer, emphasis);
    table_writer_end_row(writer);
}

G_GNUC_PRINTF(3, 4)
static void print_line(const DiffReport *report, Emphasis style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    format_print_line(report->out, report->format, style, line);
}

static void print_runs_compared(const DiffReport *report)
{
    const Comparison *comparison = report->comparison;
    g_autofree char *base = results_title(comparison->base->table->run);
    g_autofree char *other = results_title(comparison->other->table->run);
    print_line(report, EMPHASIS_PLAIN, "A is %s", base);
    print_line(report, EMPHASIS_PLAIN, "B is %s", other);
    for (guint i = 0; i < comparison->differences->len; i++) {
        const Difference *difference = comparison->differences->pdata[i];
        g_autofree char *change = difference_describe(difference, "->");
        print_line(report, EMPHASIS_PLAIN, "%s %s: %s", difference->name,
                   g_str_equal(difference->name, FACT_FLAGS) ? "differ" : "differs", change);
    }
    if (comparison->objective.maximise)
        print_line(report, EMPHASIS_PLAIN, "a change is in the cost, 1 / %s, so + is worse",
                   comparison->objective.metric);
    if (report->fixed->len)
        print_line(report, EMPHASIS_PLAIN, "all with%s", report->fixed->str);
    format_print_line(report->out, report->format, EMPHASIS_PLAIN, "");
}

/* Markdown includes the warnings, since its reader does not see our standard error. */
static void print_heading(const DiffReport *report)
{
    g_autofree char *summary = comparison_summary(report->comparison, "B", ", ");
    g_auto(GStrv) warnings =
        report->format == FORMAT_MARKDOWN ? comparison_warnings(report->comparison) : NULL;
    print_line(report, EMPHASIS_STRONG, "%s", summary);
    format_print_line(report->out, report->format, EMPHASIS_PLAIN, "");
    for (char **warning = warnings; warning && *warning; warning++)
        print_line(report, EMPHASIS_PLAIN, "Warning: %s", *warning);
    print_runs_compared(report);
}

static void put_differences(GString *text, const Comparison *comparison)
{
    const GPtrArray *differences = comparison->differences;
    json_append_key(text, "differences");
    g_string_append_c(text, '[');
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        g_string_append(text, i ? ", {" : "{");
        json_put_text(text, "what", difference->name);
        InputKind kind;
        if (!difference->other && input_kind_parse(difference->name, &kind)) {
            g_auto(GStrv) names = inputs_find_differences(comparison->other->table->run,
                                                          comparison->base->table->run, kind);
            json_append_key(text, "names");
            json_append_texts(text, (const char **)names);
        } else {
            json_put_text(text, "base", difference->base);
            json_put_text(text, "new", difference->other);
        }
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
}

/* The object is left open for the rows. */
static void print_json_heading(const DiffReport *report)
{
    const Comparison *comparison = report->comparison;
    Overall overall = comparison->overall;
    g_autoptr(GString) text = g_string_new("{\"overall\": {");
    json_put_value(text, "ratio", value_float(overall.ratio));
    json_append_key(text, "ci");
    if (isnan(overall.low))
        g_string_append(text, "null");
    else
        json_append_numbers(text, (double[]){overall.low, overall.high}, 2);
    json_put_text(text, "verdict", verdict_name(overall.verdict));
    g_string_append_c(text, '}');
    json_put_text(text, "objective", objective_name(comparison->objective));
    json_put_value(text, "threshold", value_float(comparison->threshold));
    json_put_value(text, "paired", value_bool(comparison->in_pairs));
    json_put_value(text, "base_run", value_int(comparison->base->table->run->id));
    json_put_value(text, "new_run", value_int(comparison->other->table->run->id));
    put_differences(text, comparison);
    json_append_key(text, "results");
    fputs(text->str, report->out);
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

static void print_rows(const DiffReport *report, const GArray *pairs, guint first, guint end)
{
    g_autoptr(TableWriter) writer = table_writer_new(report->out, report->format);
    table_writer_add_columns(writer, report->columns);
    for (guint i = first; i < end && !ferror(report->out); i++)
        put_pair(writer, report, &g_array_index(pairs, Pair, i));
    table_writer_finish(writer);
}

/* A long table shows its first changes, and folds the rest away. */
static void print_markdown_rows(const DiffReport *report, const GArray *pairs)
{
    enum { MAX_UNFOLDED = 20 };
    const size_t *counts = report->comparison->counts;
    guint changed = pairs->len - (guint)(counts[VERDICT_SAME] + counts[VERDICT_UNSURE]);
    guint shown = pairs->len <= MAX_UNFOLDED ? pairs->len : MIN(changed, MAX_UNFOLDED);
    if (shown)
        print_rows(report, pairs, 0, shown);
    if (shown == pairs->len)
        return;
    fprintf(report->out, "\n<details><summary>%s %u %s</summary>\n\n", shown ? "The other" : "All",
            pairs->len - shown, pairs->len - shown == 1 ? "point" : "points");
    print_rows(report, pairs, shown, pairs->len);
    fputs("\n</details>\n", report->out);
}

void diff_print(FILE *out, Format format, const Comparison *comparison, bool best)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) fixed = g_string_new(NULL);
    g_autoptr(GArray) pairs = g_array_copy(comparison->pairs);
    DiffReport report = {out, format, comparison, best, names, .fixed = fixed};
    choose_names(&report);
    g_autoptr(GArray) columns = choose_columns(&report);
    report.columns = columns;
    bool any_untested = false;
    for (guint i = 0; i < pairs->len; i++)
        any_untested |= diff_is_untested(&g_array_index(pairs, Pair, i));
    if (format_is_for_people(format)) {
        print_heading(&report);
        g_array_sort(pairs, worst_first);
    }
    if (format == FORMAT_JSON)
        print_json_heading(&report);
    if (format == FORMAT_MARKDOWN)
        print_markdown_rows(&report, pairs);
    else
        print_rows(&report, pairs, 0, pairs->len);
    if (format == FORMAT_JSON)
        fputs("}\n", out);
    if (any_untested && format_is_for_people(format)) {
        format_print_line(out, format, EMPHASIS_PLAIN, "");
        print_line(
            &report, EMPHASIS_FAINT,
            comparison->in_pairs
                ? "untested: too few pairs to tell a change from noise"
                : "untested: too few samples to tell a change from noise; --rerun measures more");
    }
}
