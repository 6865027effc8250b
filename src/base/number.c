#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
enum { EXACT_DIGITS = 15 };

/* Up to 15 plain digits and a power of ten are both exact, so one division rounds correctly.
 * This reads a million results several times faster than strtod. */
static bool scan_short_decimal(const char *text, double *number, const char **end)
{
    const char *at = text + (*text == '-');
    int64_t digits = 0;
    int count = 0, decimals = -1;
    for (; count <= EXACT_DIGITS; at++) {
        if (g_ascii_isdigit(*at)) {
            digits = digits * 10 + (*at - '0');
            count++;
            decimals += decimals >= 0;
        } else if (*at == '.' && decimals < 0) {
            decimals = 0;
        } else {
            break;
        }
    }
    if (count == 0 || count > EXACT_DIGITS || *at == 'e' || *at == 'E')
        return false;
    *number = (*text == '-' ? -1.0 : 1.0) * ((double)digits / powers_of_ten[MAX(decimals, 0)]);
    *end = at;
    return true;
}

double number_scan(const char *text, const char **end)
{
    double number;
    if (scan_short_decimal(text, &number, end))
        return number;
    const char *digits = text + (*text == '-' || *text == '+');
    if (g_ascii_isspace(*text) || g_ascii_strncasecmp(digits, "0x", 2) == 0) {
        *end = text;
        return 0;
    }
    return g_ascii_strtod(text, (char **)end);
}

bool number_parse(const char *text, double *number)
{
    const char *start = text + strspn(text, " \t"), *end;
    *number = number_scan(start, &end);
    return end != start && !end[strspn(end, " \t\r\n")];
}

void number_append_int(GString *out, int64_t number)
{
    char buffer[20], *at = buffer + sizeof buffer;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--at = '-';
    g_string_append_len(out, at, buffer + sizeof buffer - at);
}

/* Most numbers that people write have few decimals, and need no trial printing. */
static bool append_short_decimal(GString *out, double number)
{
    for (int decimals = 1; decimals <= 9 && number >= 1e-4; decimals++) {
        double scale = powers_of_ten[decimals], scaled = nearbyint(number * scale);
        if (scaled >= powers_of_ten[EXACT_DIGITS])
            return false;
        if (scaled / scale != number)
            continue;
        number_append_int(out, (int64_t)scaled / (int64_t)scale);
        size_t point = out->len;
        number_append_int(out, (int64_t)scaled % (int64_t)scale + (int64_t)scale);
        out->str[point] = '.';
        return true;
    }
    return false;
}

/* Above a power of two, doubles are twice as far apart as below it. So the next decimal up may
 * read back where the nearest does not. */
static bool try_rounding_up(char *digits, double number)
{
    char *last = strchr(digits, 'e') - 1;
    if (*last == '9')
        return false;
    ++*last;
    return g_ascii_strtod(digits, NULL) == number;
}

/* Fills `digits` with the fewest that read back as `number`, and returns the decimal exponent. */
static int shortest_digits(double number, char digits[static 32])
{
    for (int precision = isnormal(number) ? 14 : 0; precision <= 16; precision++) {
        char format[8];
        g_snprintf(format, sizeof format, "%%.%de", precision);
        if (g_ascii_strtod(g_ascii_formatd(digits, 32, format, number), NULL) == number ||
            (frexp(number, &(int){0}) == 0.5 && try_rounding_up(digits, number)))
            break;
    }
    char *end = strchr(digits, 'e');
    int exponent = (int)strtol(end + 1, NULL, 10);
    while (end - 1 > digits && (end[-1] == '0' || end[-1] == '.'))
        end--;
    *end = '\0';
    if (digits[1] == '.')
        memmove(digits + 1, digits + 2, strlen(digits + 2) + 1);
    return exponent;
}

static void append_digits(GString *out, const char *digits, int exponent)
{
    int count = (int)strlen(digits);
    if (exponent < -4 || exponent >= 16) {
        g_string_append_printf(out, "%c%s%se%+03d", *digits, count > 1 ? "." : "", digits + 1,
                               exponent);
    } else if (exponent < 0) {
        g_string_append_printf(out, "0.%.*s%s", -exponent - 1, "000", digits);
    } else {
        for (int i = 0; i <= exponent; i++)
            g_string_append_c(out, i < count ? digits[i] : '0');
        g_string_append_c(out, '.');
        g_string_append(out, count > exponent + 1 ? digits + exponent + 1 : "0");
    }
}

void number_append(GString *out, double number)
{
    if (signbit(number) && !isnan(number))
        g_string_append_c(out, '-');
    number = fabs(number);
    if (!isfinite(number)) {
        g_string_append(out, isnan(number) ? "nan" : "inf");
    } else if (!append_short_decimal(out, number)) {
        char digits[32];
        int exponent = shortest_digits(number, digits);
        append_digits(out, digits, exponent);
    }
}

void number_append_fixed(GString *out, double number, int decimals)
{
    char format[16], buffer[400];
    g_snprintf(format, sizeof format, "%%.%df", CLAMP(decimals, 0, 40));
    g_string_append(out, g_ascii_formatd(buffer, sizeof buffer, format, number));
}
