#include "report/code.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

#include "analysis/result_columns.h"

enum { MIX_SHOWN = 10, NAME_WIDTH = 24, LEFT_WIDTH = 72 };

void code_report_free(CodeReport *report)
{
    for (int i = 0; i < report->count; i++) {
        g_clear_pointer(&report->sides[i].point, point_free);
        g_clear_pointer(&report->sides[i].resources, g_array_unref);
        g_clear_pointer(&report->sides[i].lines, g_array_unref);
    }
    g_free(report);
}

char *code_levels_describe(unsigned levels)
{
    GString *text = g_string_new(NULL);
    for (CodeLevel level = 0; level < CODE_LEVEL_COUNT; level++) {
        if (levels & 1U << level)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", code_level_names[level]);
    }
    return g_string_free(text, false);
}

/* Gives a named figure of each side, and frees both texts. */
static void put_figures(const CodeReport *report, const CodeSink *sink, const char *name,
                        char *first, char *second)
{
    g_autofree char *left = g_strdup_printf("%-*s %s", NAME_WIDTH, name, first);
    g_autofree char *right = g_strdup_printf("%-*s %s", NAME_WIDTH, name, second);
    bool two = report->count == 2;
    sink->row(sink->context, left, two ? right : NULL, two && !g_str_equal(first, second));
    g_free(first);
    g_free(second);
}

static char *format_figure(double number, bool is_time)
{
    return isnan(number) ? g_strdup("-")
           : is_time     ? units_format_time(number)
                         : units_format_number(number);
}

/* Two points are told apart by the values in which they differ. */
static void put_points(const CodeReport *report, const CodeSink *sink)
{
    const Code *a = &report->sides[0], *b = &report->sides[report->count - 1];
    for (int i = 0; report->count == 2 && i < a->point->count; i++) {
        const Binding *binding = &a->point->bindings[i];
        Value other = point_get(b->point, binding->param.name);
        if (value_compare(binding->value, other) != 0)
            put_figures(report, sink, binding->param.name, value_to_string(binding->value),
                        value_to_string(other));
    }
    if (!isnan(a->time_ms) || !isnan(b->time_ms))
        put_figures(report, sink, "time", format_figure(a->time_ms, true),
                    format_figure(b->time_ms, true));
    for (guint i = 0; i < a->resources->len; i++) {
        const Metric *metric = &g_array_index(a->resources, Metric, i);
        put_figures(report, sink, metric->name, format_figure(metric->value, false),
                    format_figure(metrics_get(b->resources, metric->name), false));
    }
}

static void put_counts(const CodeReport *report, const CodeSink *sink, const MixEntry *entry)
{
    put_figures(report, sink, entry->operation, g_strdup_printf("%u", entry->counts[0]),
                g_strdup_printf("%u", entry->counts[1]));
}

static void put_mix(const CodeReport *report, const CodeSink *sink)
{
    g_autoptr(GArray) mix = listing_mix(report->sides[0].lines, report->sides[1].lines);
    MixEntry all = {.operation = "instructions"}, others = {.operation = "others"};
    for (guint i = 0; i < mix->len; i++) {
        for (int side = 0; side < 2; side++) {
            all.counts[side] += g_array_index(mix, MixEntry, i).counts[side];
            others.counts[side] += i < MIX_SHOWN ? 0 : g_array_index(mix, MixEntry, i).counts[side];
        }
    }
    put_counts(report, sink, &all);
    sink->heading(sink->context, "Instruction mix, as written");
    for (guint i = 0; i < MIN(mix->len, MIX_SHOWN); i++)
        put_counts(report, sink, &g_array_index(mix, MixEntry, i));
    if (mix->len > MIX_SHOWN)
        put_counts(report, sink, &others);
}

static ListingLine line_at(const Code *code, guint index)
{
    return index == NO_LINE ? (ListingLine){"", NULL}
                            : g_array_index(code->lines, ListingLine, index);
}

static void put_code(const CodeReport *report, const CodeSink *sink)
{
    const Code *a = &report->sides[0], *b = &report->sides[1];
    if (report->count == 1) {
        for (guint i = 0; i < a->lines->len; i++)
            sink->row(sink->context, line_at(a, i).text, NULL, false);
        return;
    }
    g_autoptr(GArray) pairs = listing_align(a->lines, b->lines);
    for (guint i = 0; i < pairs->len; i++) {
        const guint *lines = g_array_index(pairs, LinePair, i).lines;
        ListingLine left = line_at(a, lines[0]), right = line_at(b, lines[1]);
        sink->row(sink->context, left.text, right.text, left.operation != right.operation);
    }
}

void code_lay_out(const CodeReport *report, const CodeSink *sink)
{
    g_autofree char *point = point_describe(report->sides[0].point);
    g_autofree char *title = g_strconcat(point, report->count == 2 ? ", beside another" : "", NULL);
    sink->heading(sink->context, title);
    put_points(report, sink);
    put_mix(report, sink);
    g_autofree char *levels = code_levels_describe(report->levels & ~(1U << report->level));
    g_autofree char *heading =
        g_strdup_printf("%s%s%s%s", code_level_names[report->level], *levels ? " (also " : "",
                        levels, *levels ? ")" : "");
    sink->heading(sink->context, heading);
    put_code(report, sink);
}

typedef struct {
    FILE *out;
    Format format;
    GString *block;
} CodePrinter;

static void print_block(CodePrinter *printer)
{
    if (printer->block->len)
        format_print_block(printer->out, printer->format, printer->block->str);
    g_string_truncate(printer->block, 0);
}

static void print_heading(void *context, const char *text)
{
    CodePrinter *printer = context;
    bool follows = printer->block->len;
    print_block(printer);
    if (follows)
        format_print_line(printer->out, printer->format, EMPHASIS_PLAIN, "");
    format_print_line(printer->out, printer->format, EMPHASIS_STRONG, text);
}

static void print_row(void *context, const char *left, const char *right, bool differs)
{
    GString *block = ((CodePrinter *)context)->block;
    g_string_append(block, left);
    if (right && (*right || differs))
        g_string_append_printf(block, "%*s %c %s", MAX(LEFT_WIDTH - text_width(left), 0), "",
                               differs ? '|' : ' ', right);
    g_string_append_c(block, '\n');
}

static void append_side(GString *json, const CodeReport *report, const Code *code)
{
    g_string_append_c(json, '{');
    json_append_key(json, "params");
    result_append_params(json, code->point);
    json_put_text(json, "level", code_level_names[report->level]);
    json_append_key(json, "resources");
    g_string_append_c(json, '{');
    for (guint i = 0; i < code->resources->len; i++) {
        const Metric *metric = &g_array_index(code->resources, Metric, i);
        json_append_key(json, metric->name);
        json_append_number(json, metric->value);
    }
    json_append_key(g_string_append_c(json, '}'), "mix");
    g_string_append_c(json, '{');
    g_autoptr(GArray) mix = listing_mix(code->lines, NULL);
    for (guint i = 0; i < mix->len; i++) {
        const MixEntry *entry = &g_array_index(mix, MixEntry, i);
        json_put_value(json, entry->operation, value_int(entry->counts[0]));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < code->lines->len; i++)
        g_string_append_printf(text, "%s\n", line_at(code, i).text);
    json_put_text(g_string_append_c(json, '}'), "code", text->str);
    g_string_append_c(json, '}');
}

void code_print(FILE *out, Format format, const CodeReport *report)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (format_is_for_people(format)) {
        CodePrinter printer = {out, format, text};
        code_lay_out(report, &(CodeSink){print_heading, print_row, &printer});
        print_block(&printer);
        return;
    }
    for (int i = 0; i < report->count; i++)
        append_side(g_string_append(text, i ? ",\n" : "["), report, &report->sides[i]);
    fprintf(out, "%s]\n", text->str);
}
