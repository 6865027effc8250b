/* `measure: lines` reads lines such as `Time: 1.5 ms` from the benchmark's output, or what the
 * spec's regex finds there. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "compat/xla/stat_lines.h"
#include "measure/line_time.h"
#include "measure/parser.h"
#include "measure/regex.h"

/* These bound what a benchmark with much output can cost. */
enum { MOST_METRICS = 64, LONGEST_LABEL = 80 };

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

/* This is the label of `time = 5 us` and of `time 5 us`. No other label has a colon. */
#define LOOSE_TIME "time:"

static int priority_of(const char *label)
{
    return !label ? 0 : is_time_label(label) ? 2 : g_str_equal(label, LOOSE_TIME);
}

static void add_other_time(MeasureParser *parser, const char *label, double ms)
{
    if (!priority_of(label))
        add_metric(parser, label, "ms", ms);
}

/* The time is that of the first label with the highest priority. */
static void take_time(MeasureParser *parser, const char *label, double ms)
{
    GArray *samples = parser->reading->samples;
    if (parser->label && priority_of(label) > priority_of(parser->label)) {
        add_other_time(parser, parser->label, g_array_index(samples, double, samples->len - 1));
        g_array_set_size(samples, 0);
        parser->label = NULL;
        g_clear_pointer(&parser->unreadable, g_free);
    }
    if (!parser->label)
        parser->label = text_intern(label);
    if (!g_ascii_strcasecmp(label, parser->label))
        measure_add_sample(parser->reading, ms);
    else
        add_other_time(parser, label, ms);
}

/* Times that are followed by different sizes, such as M=16 and M=256, are not one benchmark's. */
static void check_same_sizes(MeasureParser *parser, const char *line, const char *after)
{
    static GRegex *size;
    if (g_once_init_enter(&size))
        g_once_init_leave(&size, g_regex_new("\\b([MNKBHW]|\\w*size|shape|dim\\w*|\\w+_len|"
                                             "dtype) ?[=:] ?\\w+",
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autoptr(GPtrArray) sizes = words_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(size, after, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(sizes, g_match_info_fetch(match, 0));
    g_autofree char *shown = sizes->len ? text_last_line(line) : NULL;
    if (shown && !parser->words) {
        parser->words = words_finish(g_steal_pointer(&sizes));
        parser->first_line = g_steal_pointer(&shown);
    } else if (shown && !g_strv_equal((const char **)parser->words, words_lend(sizes))) {
        measure_parser_refuse(parser,
                              "\"%s\" and \"%s\" are different benchmarks (give a regex under "
                              "measure, which captures each one's name with (?<name>...))",
                              parser->first_line, shown);
    }
}

/* A time that cannot be read still claims its label, so that no other label takes its place. */
static void take_unreadable_time(MeasureParser *parser, const char *label, const char *line)
{
    take_time(parser, label, NAN);
    if (g_ascii_strcasecmp(label, parser->label) != 0)
        return;
    g_autofree char *shown = text_last_line(line);
    g_free(parser->unreadable);
    parser->unreadable = g_steal_pointer(&shown);
}

/* Returns the word that follows a number, or NULL if another number does. */
static char *read_unit(const char *after)
{
    after += strspn(after, " \t");
    size_t length = strcspn(after, " \t,;()");
    length -= length && after[length - 1] == '.';
    return g_ascii_isdigit(*after) ? NULL : g_strndup(after, length);
}

static void take_metric(MeasureParser *parser, const char *label, const char *value)
{
    const char *after;
    double number = line_read_number(value, &after);
    g_autofree char *unit = after > value ? read_unit(after) : NULL;
    if (!unit)
        return;
    if (strpbrk(unit, "bB") && units_byte_scale(unit) > 0)
        add_metric(parser, label, "bytes", number * units_byte_scale(unit));
    else
        add_metric(parser, label, unit, number);
}

/* Returns the ms in the unit of the label "Time (us)", or 0 for any other kind of label. */
static double scale_in_label(const char *label)
{
    if (g_ascii_strncasecmp(label, "time", strlen("time")) != 0)
        return 0;
    const char *rest = label + strlen("time");
    rest += *rest == ' ';
    if (*rest != '(' && *rest != '[')
        return 0;
    g_autofree char *unit = g_strndup(rest + 1, strcspn(rest + 1, ")]"));
    return line_time_scale(unit);
}

/* A log may give the date under the label Time. */
static bool is_date(const char *value)
{
    return g_regex_match_simple(
        "\\d{4}[-/]\\d\\d?[-/]\\d|\\d[/.]\\d\\d?[/.]\\d{4}|^\\w{3},? .*\\d{4}", value, 0, 0);
}

/* Takes a line that calls something the time, with no colon. If it does so after other fields, it
 * may be one of several benchmarks, so it only keeps other labels from being taken instead. */
static bool take_loose_time(MeasureParser *parser, const char *line)
{
    static GRegex *loose;
    if (g_once_init_enter(&loose))
        g_once_init_leave(&loose, g_regex_new("(^|[,;:|]|=\\S+\\s)\\s*time(?: ?[([](\\w+)[])])?"
                                              "(?:\\s*=\\s*|\\s+)(?=[\\d.~<>])",
                                              G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(loose, line, 0, &match))
        return false;
    int end, lead_end;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    g_match_info_fetch_pos(match, 1, NULL, &lead_end);
    g_autofree char *unit = g_match_info_fetch(match, 2);
    const char *value = line + end, *after;
    double scale = unit && *unit ? line_time_scale(unit) : 0;
    double ms = scale > 0 ? scale * line_read_number(value, &after) : line_read_time(value, &after);
    if (after == value && scale <= 0 && !line_looks_like_time(value))
        return false;
    if (lead_end > 0) {
        if (!parser->vague_line)
            parser->vague_line = text_last_line(line);
        return false;
    }
    if (after == value || (scale > 0 && *after)) {
        take_unreadable_time(parser, LOOSE_TIME, line);
        return true;
    }
    check_same_sizes(parser, line, after);
    take_time(parser, LOOSE_TIME, ms);
    return true;
}

static void take_stat_line(MeasureParser *parser, const char *line)
{
    if (take_loose_time(parser, line))
        return;
    const char *colon = strchr(line, ':'), *after;
    if (!colon || colon - line > LONGEST_LABEL)
        return;
    const char *value = colon + 1 + strspn(colon + 1, " \t");
    g_autofree char *label = g_strstrip(g_strndup(line, colon - line));
    if (!*label)
        return;
    double scale = scale_in_label(label);
    if (scale > 0) {
        double number = line_read_number(value, &after);
        if (after > value && !*after)
            take_time(parser, "Time", number * scale);
        else
            take_unreadable_time(parser, "Time", line);
        return;
    }
    double ms = line_read_time(value, &after);
    if (after > value && is_time_label(label))
        check_same_sizes(parser, line, after);
    /* Under any other label, a unit such as ms/GB makes a metric. */
    if (after > value && (*after != '/' || is_time_label(label)))
        take_time(parser, label, ms);
    else if (line_looks_like_time(value))
        take_unreadable_time(parser, label, line);
    else if (!is_time_label(label))
        take_metric(parser, label, value);
    else if (!parser->vague_line && *value && !is_date(value))
        parser->vague_line = text_last_line(line);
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
        measure_regex_take_line(parser, plain ? plain : line);
    else
        take_stat_line(parser, plain ? plain : line);
}

static void choose_xla_time(MeasureParser *parser, Attempt *attempt)
{
    double ms = xla_main_time(parser->reading->metrics);
    if (isnan(ms))
        attempt->flags = g_strdup(FLAG_WALL_TIME);
    measure_add_sample(parser->reading, isnan(ms) ? attempt->wall_ms : ms);
}

/* Adds the time as a metric too, so that a baseline can find it by its label. */
static void name_the_time(MeasureParser *parser)
{
    g_autoptr(GArray) samples = g_array_copy(parser->reading->samples);
    add_metric(parser, parser->label, "ms", stats_median((double *)samples->data, samples->len));
}

static bool finish(MeasureParser *parser, Attempt *attempt, GError **error)
{
    const char *unreadable = parser->unreadable;
    if (!unreadable && !priority_of(parser->label))
        unreadable = parser->vague_line;
    if (unreadable)
        return fail_input(error,
                          "cannot read the time in \"%s\" (print it like 3200.5 ms, or give a "
                          "regex under measure)",
                          unreadable);
    if (parser->measure->xla && parser->reading->metrics->len)
        choose_xla_time(parser, attempt);
    if (parser->label && !priority_of(parser->label))
        name_the_time(parser);
    if (parser->reading->samples->len)
        g_ptr_array_add(attempt->readings, g_steal_pointer(&parser->reading));
    g_ptr_array_extend_and_steal(attempt->readings, g_steal_pointer(&parser->named));
    if (attempt->readings->len)
        return true;
    if (parser->measure->xla)
        return fail_input(error, "it printed no line like \"Device Time: 1.5 us\"");
    if (parser->measure->regex)
        return fail_input(error, "no line matches the regex of measure");
    return fail_input(error, "it printed no line like \"Time: 1.5 ms\" (try a regex under measure, "
                             "or measure: wall)");
}

const MeasureFormat measure_format_lines = {
    .name = "lines", .take_line = take_line, .finish = finish};
