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
#include "measure/meter.h"

/* These bound what a benchmark with much output can cost. */
enum { MOST_SAMPLES = 100000, MOST_METRICS = 64, LONGEST_LABEL = 80 };

static void add_sample(Meter *meter, double ms)
{
    if (meter->reading->samples->len < MOST_SAMPLES)
        g_array_append_val(meter->reading->samples, ms);
}

static void add_metric(Meter *meter, const char *label, const char *unit, double value)
{
    g_autofree char *name = *unit ? g_strdup_printf("%s (%s)", label, unit) : g_strdup(label);
    GArray *metrics = meter->reading->metrics;
    if (isfinite(value) && (metrics->len < MOST_METRICS || !isnan(metrics_get(metrics, name))))
        metrics_set(metrics, name, value);
}

static bool is_time_label(const char *label)
{
    return g_ascii_strcasecmp(label, "time") == 0;
}

/* The time is what is labelled Time, or else the first label that has a unit of time. */
static void take_time(Meter *meter, const char *label, double ms)
{
    GArray *samples = meter->reading->samples;
    if (meter->label && is_time_label(label) && !is_time_label(meter->label)) {
        add_metric(meter, meter->label, "ms", g_array_index(samples, double, samples->len - 1));
        g_array_set_size(samples, 0);
        meter->label = NULL;
    }
    if (!meter->label)
        meter->label = text_intern(label);
    if (g_str_equal(label, meter->label))
        add_sample(meter, ms);
    else
        add_metric(meter, label, "ms", ms);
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

static void take_stat_line(Meter *meter, const char *line)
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
        take_time(meter, label, number * scale);
    else if (strpbrk(unit, "bB") && units_byte_scale(unit) > 0)
        add_metric(meter, label, "bytes", number * units_byte_scale(unit));
    else
        add_metric(meter, label, unit, number);
}

/* OpenXLA knows two units and no exponent, and a repeated label keeps its last value. */
static void take_xla_line(Meter *meter, const char *line)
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
        add_metric(meter, key, "ms", number / 1000);
    else if (*key && g_str_equal(unit, "bytes"))
        add_metric(meter, key, "bytes", number);
}

static void take_matching_line(Meter *meter, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!g_regex_match(meter->measure->regex, line, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, &end) || start < 0)
        return;
    g_autofree char *group = g_strstrip(g_strndup(line + start, end - start));
    g_autofree char *unit = read_unit(line + end);
    double ms, number, scale = unit ? time_scale(unit) : 0;
    if (!(scale > 0))
        scale = meter->measure->unit_ms > 0 ? meter->measure->unit_ms : 1;
    if (number_parse(group, &number))
        ms = number * scale;
    else if (!units_parse_time(group, "ms", &ms))
        ms = NAN;
    add_sample(meter, ms);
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

static void take_line(Meter *meter, const char *line)
{
    g_autofree char *plain = strchr(line, '\033') ? drop_colours(line) : NULL;
    if (meter->measure->xla)
        take_xla_line(meter, plain ? plain : line);
    else if (meter->measure->regex)
        take_matching_line(meter, plain ? plain : line);
    else
        take_stat_line(meter, plain ? plain : line);
}

static void choose_xla_time(Meter *meter, Attempt *attempt)
{
    double ms = xla_main_time(meter->reading->metrics);
    if (isnan(ms))
        attempt->flags = g_strdup(FLAG_WALL_TIME);
    add_sample(meter, isnan(ms) ? attempt->wall_ms : ms);
}

/* Adds the time as a metric too, so that a baseline can find it by its label. */
static void name_the_time(Meter *meter)
{
    g_autoptr(GArray) samples = g_array_copy(meter->reading->samples);
    add_metric(meter, meter->label, "ms", stats_median((double *)samples->data, samples->len));
}

static bool finish(Meter *meter, Attempt *attempt, GError **error)
{
    if (meter->measure->xla && meter->reading->metrics->len)
        choose_xla_time(meter, attempt);
    if (meter->label && !is_time_label(meter->label))
        name_the_time(meter);
    if (meter->reading->samples->len) {
        g_ptr_array_add(attempt->readings, g_steal_pointer(&meter->reading));
        return true;
    }
    if (meter->measure->xla)
        return fail_input(error, "it printed no line like \"Device Time: 1.5 us\"");
    if (meter->measure->regex)
        return fail_input(error, "no line matches the regex of measure");
    return fail_input(error, "it printed no line like \"Time: 1.5 ms\" (try a regex under measure, "
                             "or measure: wall)");
}

const Reader reader_lines = {.name = "lines", .take_line = take_line, .finish = finish};
