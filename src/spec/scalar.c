#include "spec/scalar.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

#define DIGITS "0123456789"

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

/* Past any `:30:05`, the places of base 60. */
static const char *skip_sixtieths(const char *at)
{
    while (at[0] == ':' && g_ascii_isdigit(at[1]))
        at += at[1] <= '5' && g_ascii_isdigit(at[2]) ? 3 : 2;
    return at;
}

/* 0 if `*digits`, which has no sign, is no integer. Steps over the base's prefix. */
static int integer_base(const char **digits)
{
    const char *text = *digits;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'b')) {
        *digits += 2;
        if (text[1] == 'x')
            return is_made_of(*digits, DIGITS "abcdefABCDEF_") ? 16 : 0;
        return is_made_of(*digits, "01_") ? 2 : 0;
    }
    if (text[0] == '0')
        return is_made_of(text, "01234567_") ? 8 : 0;
    return g_ascii_isdigit(text[0]) && !*skip_sixtieths(text + strspn(text, DIGITS "_")) ? 10 : 0;
}

static Value resolve_integer(const char *text)
{
    const char *at = skip_sign(text);
    int base = integer_base(&at);
    if (!base)
        return value_missing();
    int sign = *text == '-' ? -1 : 1;
    int64_t total = 0;
    while (*at) {
        int scale = *at == ':' ? 60 : base;
        int place = *at == ':' ? 0 : g_ascii_xdigit_value(*at);
        if (*at++ == '_')
            continue;
        while (scale == 60 && g_ascii_isdigit(*at))
            place = place * 10 + g_ascii_digit_value(*at++);
        if (__builtin_mul_overflow(total, scale, &total) ||
            __builtin_add_overflow(total, sign * place, &total))
            return value_text(text);
    }
    return value_int(total);
}

/* A float needs its point, and its exponent needs a sign. */
static bool is_float(const char *text)
{
    const char *digits = skip_sign(text);
    if (!g_ascii_isdigit(*digits) && !(text[0] == '.' && g_ascii_isdigit(text[1])))
        return false;
    const char *whole_end = digits + strspn(digits, DIGITS "_");
    const char *point = skip_sixtieths(whole_end);
    if (*point != '.')
        return false;
    const char *end = point + 1 + strspn(point + 1, DIGITS "_");
    return !*end || (point == whole_end && g_ascii_tolower(*end) == 'e' &&
                     (end[1] == '+' || end[1] == '-') && is_made_of(end + 2, DIGITS));
}

static double read_float(const char *text)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *at = skip_sign(text); *at; at++) {
        if (*at != '_')
            g_string_append_c(digits, *at);
    }
    const char *at;
    double total = number_scan(digits->str, &at);
    while (*at == ':')
        total = total * 60 + number_scan(at + 1, &at);
    return *text == '-' ? -total : total;
}

static bool is_date(const char *text)
{
    return strspn(text, DIGITS) == 4 && text[4] == '-' &&
           g_regex_match_simple("^\\d{4}-(\\d\\d-\\d\\d$|\\d\\d?-\\d\\d?[Tt \\t]+\\d\\d?:\\d\\d:)",
                                text, 0, 0);
}

static Value resolve_word(const char *text)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const trues[] = {"true", "True", "TRUE", "yes", "Yes",
                                        "YES",  "on",   "On",   "ON",  NULL};
    static const char *const falses[] = {"false", "False", "FALSE", "no",  "No",
                                         "NO",    "off",   "Off",   "OFF", NULL};
    static const char *const infinities[] = {".inf", ".Inf", ".INF", NULL};
    static const char *const nans[] = {".nan", ".NaN", ".NAN", NULL};
    if (g_strv_contains(nulls, text))
        return value_none();
    if (g_strv_contains(trues, text) || g_strv_contains(falses, text))
        return value_bool(g_strv_contains(trues, text));
    if (g_strv_contains(infinities, skip_sign(text)))
        return value_float(*text == '-' ? -INFINITY : INFINITY);
    return g_strv_contains(nans, text) ? value_float(NAN) : value_missing();
}

Value scalar_resolve(const char *text)
{
    Value integer = resolve_integer(text);
    if (integer.type != VALUE_MISSING)
        return integer;
    if (is_float(text))
        return value_float(read_float(text));
    return is_date(text) ? value_text(text) : resolve_word(text);
}
