#include "base/units.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/number.h"

typedef struct {
    const char *spellings;
    double scale;
} Unit;

static const Unit time_units[] = {
    {" ps picosecond picoseconds ", 1e-9},
    {" ns nsec nsecond nanosecond nanoseconds ", 1e-6},
    {" us \u00b5s \u03bcs usec usecs usecond microsecond microseconds ", 1e-3},
    {" ms msec msecs msecond millisecond milliseconds miliseconds ", 1},
    {" s sec secs second seconds ", 1e3},
    {" m min mins minute minutes ", 6e4},
    {" h hr hour hours ", 3.6e6},
    {" d day days ", 8.64e7},
    {NULL, 0},
};

static const Unit byte_units[] = {
    {" b byte bytes ", 1}, {" kb ", 1e3},       {" mb ", 1e6},       {" gb ", 1e9},
    {" tb ", 1e12},        {" k kib ", 0x1p10}, {" m mib ", 0x1p20}, {" g gib ", 0x1p30},
    {" t tib ", 0x1p40},   {NULL, 0},
};

static double find_scale(const Unit *units, const char *name)
{
    char word[24];
    if (strchr(name, ' ') || g_snprintf(word, sizeof word, " %s ", name) >= (int)sizeof word)
        return 0;
    for (char *at = word; *at; at++)
        *at = g_ascii_tolower(*at);
    while (units->spellings && !strstr(units->spellings, word))
        units++;
    return units->scale;
}

double units_time_scale(const char *unit)
{
    return find_scale(time_units, unit);
}

double units_byte_scale(const char *unit)
{
    return find_scale(byte_units, unit);
}

static bool parse_quantity(const char *text, const Unit *units, const char *bare, double *result)
{
    const char *unit;
    double number = number_scan(text, &unit);
    if (unit == text || !isfinite(number))
        return false;
    unit += strspn(unit, " \t");
    double scale = find_scale(units, *unit ? unit : bare);
    *result = number * scale;
    return scale > 0;
}

bool units_parse_time(const char *text, const char *default_unit, double *ms)
{
    return parse_quantity(text, time_units, default_unit, ms);
}

bool units_parse_bytes(const char *text, double *bytes)
{
    return parse_quantity(text, byte_units, "b", bytes);
}

bool units_parse_share(const char *text, double *share)
{
    static const Unit share_units[] = {{" % ", 0.01}, {" whole ", 1}, {NULL, 0}};
    return parse_quantity(text, share_units, "whole", share);
}

static char *format_in_unit(double number, const char *unit)
{
    GString *out = g_string_new(NULL);
    double size = fabs(number);
    if (!isfinite(size) || size >= 1e15 || (size > 0 && size < 1e-6)) {
        char buffer[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(out, g_ascii_formatd(buffer, sizeof buffer, "%.3g", number));
    } else {
        number_append_fixed(out, number, size > 0 ? 2 - (int)floor(log10(size / 0.9995)) : 0);
    }
    return g_string_free(g_string_append(out, unit), false);
}

char *units_format_number(double number)
{
    return format_in_unit(number, "");
}

char *units_format_time(double ms)
{
    double size = fabs(ms) / 0.9995;
    if (size >= 1e3)
        return format_in_unit(ms / 1e3, " s");
    if (size >= 1 || size == 0)
        return format_in_unit(ms, " ms");
    return size >= 1e-3 ? format_in_unit(ms * 1e3, " us") : format_in_unit(ms * 1e6, " ns");
}

char *units_format_bytes(double bytes)
{
    static const char *const names[] = {" kB", " MB", " GB", " TB"};
    if (bytes < 1e3)
        return g_strdup_printf("%d B", (int)bytes);
    int step = MIN((int)(log10(bytes) / 3), 4);
    return format_in_unit(bytes / pow(1e3, step), names[step - 1]);
}

char *units_format_clock(double seconds)
{
    long whole = lround(CLAMP(seconds, 0, 1e12));
    if (whole < 3600)
        return g_strdup_printf("%ld:%02ld", whole / 60, whole % 60);
    return g_strdup_printf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_calendar(void)
{
    return read_clock(CLOCK_REALTIME);
}
