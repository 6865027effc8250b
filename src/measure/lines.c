/* `measure: lines` reads lines such as `Time: 1.5 ms` from the benchmark's output, or what the
 * spec's regex finds there. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "compat/xla/stat_lines.h"
#include "measure/parser.h"

/* These bound what a benchmark with much output can cost. */
enum { MOST_SAMPLES = 100000, MOST_METRICS = 64, LONGEST_LABEL = 80 };

static void add_sample(MeasureParser *parser, double ms)
{
    if (parser->reading->samples->len < MOST_SAMPLES)
        g_array_append_val(parser->reading->samples, ms);
}

static void add_metric(MeasureParser *parser, const char *label, const char *unit, double value)
{
    g_autofree char *name = *unit ? g_strdup_printf("%s (%s)", label, unit) : g_strdup(label);
    GArray *metrics = parser->reading->metrics;
    if (isfinite(value) && (metrics->len < MOST_METRICS || !isnan(metrics_get(metrics, name))))
        metrics_set(metrics, name, value);
}

static bool is_time_label(const char *label)
{
    return g_ascii_strcasecmp(label, "time") == 0;
}

/* The time is what is labelled Time, or else the first label that has a unit of time. */
static void take_time(MeasureParser *parser, const char *label, double ms)
{
    GArray *samples = parser->reading->samples;
    if (parser->label && is_time_label(label) && !is_time_label(parser->label)) {
        add_metric(parser, parser->label, "ms", g_array_index(samples, double, samples->len - 1));
        g_array_set_size(samples, 0);
        parser->label = NULL;
    }
    if (!parser->label)
        parser->label = text_intern(label);
    if (g_str_equal(label, parser->label))
        add_sample(parser, ms);
    else
        add_metric(parser, label, "ms", ms);
}

/* Returns the word that follows a number, or NULL if more digits follow, as in 1,5 or 12:30. */
static char *read_unit(const char *after)
{
    if (*after && strchr(".,:", *after) && g_ascii_isdigit(after[1]))
        return NULL;
    after += strspn(after, " \t");
    size_t length = strcspn(after, " \t,;()");
    length -= length && after[length - 1] == '.';
    return g_ascii_isdigit(*after) ? NULL : g_strndup(after, length);
}

/* A single letter other than s is more often millions or a dimension than a time. */
static double time_scale(const char *unit)
{
    return strlen(unit) > 1 || *unit == 's' ? units_time_scale(unit) : 0;
}

static void take_stat_line(MeasureParser *parser, const char *line)
{
    const char *colon = strchr(line, ':'), *after;
    if (!colon || colon - line > LONGEST_LABEL)
        return;
    const char *start = colon + 1 + strspn(colon + 1, " \t");
    double number = number_scan(start, &after);
    g_autofree char *unit = after > start ? read_unit(after) : NULL;
    g_autofree char *label = g_strstrip(g_strndup(line, colon - line));
    if (!unit || !*label)
        return;
    double scale = time_scale(unit);
    if (scale > 0)
        take_time(parser, label, number * scale);
    else if (strpbrk(unit, "bB") && units_byte_scale(unit) > 0)
        add_metric(parser, label, "bytes", number * units_byte_scale(unit));
    else
        add_metric(parser, label, unit, number);
}

/* OpenXLA knows two units and no exponent, and a repeated label keeps its last value. */
static void take_xla_line(MeasureParser *parser, const char *line)
{
    const char *colon = strchr(line, ':'), *after;
    if (!colon)
        return;
    const char *start = colon + 1 + strspn(colon + 1, " \t");
    double number = number_scan(start, &after);
    if (after == start || start + strspn(start, "+-.0123456789") < after)
        return;
    after += strspn(after, " \t");
    g_autofree char *unit = g_strndup(after, strspn(after, G_CSET_A_2_Z G_CSET_a_2_z));
    g_autofree char *key = xla_key(line, colon - line);
    if (*key && g_str_equal(unit, "us"))
        add_metric(parser, key, "ms", number / 1000);
    else if (*key && g_str_equal(unit, "bytes"))
        add_metric(parser, key, "bytes", number);
}

static void take_matching_line(MeasureParser *parser, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!g_regex_match(parser->measure->regex, line, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, &end) || start < 0)
        return;
    g_autofree char *group = g_strstrip(g_strndup(line + start, end - start));
    g_autofree char *unit = read_unit(line + end);
    double ms, number, scale = unit ? time_scale(unit) : 0;
    if (!(scale > 0))
        scale = parser->measure->unit_ms > 0 ? parser->measure->unit_ms : 1;
    if (number_parse(group, &number))
        ms = number * scale;
    else if (!units_parse_time(group, "ms", &ms))
        ms = NAN;
    add_sample(parser, ms);
}

static char *drop_colours(const char *line)
{
    char *plain = g_strdup(line), *end = plain;
    while (*line) {
        if (line[0] != '\033' || line[1] != '[') {
            *end++ = *line++;
            continue;
        }
        line += 2 + strspn(line + 2, "0123456789;");
        line += *line != '\0';
    }
    *end = '\0';
    return plain;
}

static void take_line(MeasureParser *parser, const char *line)
{
    g_autofree char *plain = strchr(line, '\033') ? drop_colours(line) : NULL;
    if (parser->measure->xla)
        take_xla_line(parser, plain ? plain : line);
    else if (parser->measure->regex)
        take_matching_line(parser, plain ? plain : line);
    else
        take_stat_line(parser, plain ? plain : line);
}

static void choose_xla_time(MeasureParser *parser, Attempt *attempt)
{
    double ms = xla_main_time(parser->reading->metrics);
    if (isnan(ms))
        attempt->flags = g_strdup(FLAG_WALL_TIME);
    add_sample(parser, isnan(ms) ? attempt->wall_ms : ms);
}

/* Adds the time as a metric too, so that a baseline can find it by its label. */
static void name_the_time(MeasureParser *parser)
{
    g_autoptr(GArray) samples = g_array_copy(parser->reading->samples);
    add_metric(parser, parser->label, "ms", stats_median((double *)samples->data, samples->len));
}

static bool finish(MeasureParser *parser, Attempt *attempt, GError **error)
{
    if (parser->measure->xla && parser->reading->metrics->len)
        choose_xla_time(parser, attempt);
    if (parser->label && !is_time_label(parser->label))
        name_the_time(parser);
    if (parser->reading->samples->len) {
        g_ptr_array_add(attempt->readings, g_steal_pointer(&parser->reading));
        return true;
    }
    if (parser->measure->xla)
        return fail_input(error, "it printed no line like \"Device Time: 1.5 us\"");
    if (parser->measure->regex)
        return fail_input(error, "no line matches the regex of measure");
    return fail_input(error, "it printed no line like \"Time: 1.5 ms\" (try a regex under measure, "
                             "or measure: wall)");
}

const MeasureFormat measure_format_lines = {
    .name = "lines", .take_line = take_line, .finish = finish};
