#include "report/cells.h"

#include <math.h>

#include "base/number.h"
#include "base/stats.h"
#include "base/units.h"

enum { SMALL_HISTOGRAM = 8 };

static void append_and_free(GString *out, char *text)
{
    g_string_append(out, text);
    g_free(text);
}

void format_part(GString *out, const char *format, ...)
{
    if (out->len)
        g_string_append(out, SEPARATOR);
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(out, format, args);
    va_end(args);
}

void format_count(GString *out, double count, const char *noun)
{
    gssize start = (gssize)out->len;
    if (count >= 1e18) {
        format_number(out, count);
    } else {
        number_append_int(out, llround(count));
        for (gssize at = (gssize)out->len - 3; at > start; at -= 3)
            g_string_insert_c(out, at, ',');
    }
    if (noun)
        g_string_append_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void format_value(GString *out, Value value)
{
    if (value.type == VALUE_MISSING)
        g_string_append(out, NO_VALUE);
    else
        value_append(out, value);
}

void format_time(GString *out, double ms)
{
    append_and_free(out, isnan(ms) ? g_strdup(NO_VALUE) : units_format_time(ms));
}

void format_number(GString *out, double number)
{
    append_and_free(out, isnan(number) ? g_strdup(NO_VALUE) : units_format_number(number));
}

void format_excess(GString *out, double slowdown)
{
    if (isnan(slowdown)) {
        g_string_append(out, NO_VALUE);
    } else if (slowdown < 1.995) {
        g_string_append_printf(out, "%+ld%%", lround(100 * (slowdown - 1)));
    } else {
        number_append_fixed(out, slowdown, slowdown < 99.5);
        g_string_append(out, "×");
    }
}

void format_clock(GString *out, double seconds)
{
    append_and_free(out, units_format_clock(seconds));
}

void format_run(GString *out, const Run *run)
{
    if (run->id > 0)
        g_string_append_printf(out, "run %" G_GINT64_FORMAT, run->id);
    else
        g_string_append(out, "file");
    for (GStrv tag = run->tags; *tag; tag++)
        g_string_append_printf(out, " \"%s\"", *tag);
    format_part(out, "%s", run->name);
}

void format_samples(GString *out, const Table *table, size_t row)
{
    size_t count = table_row(table, row)->sample_count;
    if (count == 0)
        g_string_append(out, "no samples were recorded");
    else
        format_count(out, (double)count, "sample");
    if (count < 2)
        return;
    const double *samples = table_samples(table, row);
    double least = stats_percentile(samples, count, 0);
    g_string_append_c(out, ' ');
    format_histogram(out, samples, count, least, stats_percentile(samples, count, 100),
                     SMALL_HISTOGRAM);
    g_string_append(out, "  min ");
    format_time(out, least);
    format_part(out, "p50 ");
    format_time(out, stats_percentile(samples, count, 50));
    format_part(out, "p90 ");
    format_time(out, stats_percentile(samples, count, 90));
}

void format_bar(GString *out, double cells)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    long eighths = cells > 0 ? lround(cells * 8) : 0;
    for (; eighths >= 8; eighths -= 8)
        g_string_append(out, "█");
    g_string_append(out, ends[eighths]);
}

void format_level(GString *out, double share)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_string_append(out, levels[share > 0 ? lround(MIN(share, 1) * 7) : 0]);
}

void format_histogram(GString *out, const double *samples, size_t count, double low, double high,
                      int bins)
{
    g_autofree double *heights = g_new0(double, bins);
    double tallest = 1;
    for (size_t i = 0; i < count; i++) {
        double place = (samples[i] - low) / (high - low) * bins;
        int bin = place > 0 ? (int)MIN(place, bins - 1) : 0;
        heights[bin]++;
        tallest = MAX(tallest, heights[bin]);
    }
    for (int bin = 0; bin < bins; bin++)
        format_level(out, heights[bin] > 0 ? MAX(heights[bin] / tallest, 1.0 / 7) : 0);
}
