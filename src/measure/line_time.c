#include "measure/line_time.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/numeral.h"
#include "base/units.h"

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

double line_read_number(const char *text, const char **end)
{
    double number = number_scan(text, end);
    if (**end == ',' || **end == '\'') {
        Numeral numeral = numeral_scan(text);
        if (numeral.mark == '.' || numeral.separator == '\'') {
            *end = numeral.end;
            number = numeral.value;
        }
    }
    if (**end && strchr(".,:'_", **end) && g_ascii_isdigit((*end)[1]))
        *end = text;
    return number;
}

double line_time_scale(const char *unit)
{
    return strlen(unit) > 1 || *unit == 's' ? units_time_scale(unit) : 0;
}

static char *read_letters(const char *at)
{
    const char *end = at;
    while (g_unichar_isalpha(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    return g_strndup(at, end - at);
}

/* Skips an error such as "± 0.1" that stands between a number and its unit. */
static const char *skip_margin(const char *at)
{
    static const char *const signs[] = {"\u00b1", "+/-", "+-"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (!g_str_has_prefix(at, signs[i]))
            continue;
        number_scan(skip_blanks(at + strlen(signs[i])), &at);
        return skip_blanks(at);
    }
    return at;
}

double line_read_time(const char *text, const char **end)
{
    double ms = 0, last_scale = INFINITY;
    *end = text;
    for (const char *at = text;;) {
        const char *after;
        double number = line_read_number(at, &after);
        if (after == at || (at != text && !g_ascii_isdigit(*at)))
            return ms;
        after = skip_margin(skip_blanks(after));
        g_autofree char *unit = read_letters(after);
        double scale = units_time_scale(unit);
        /* Only seconds and longer units have further parts, as in 1m 30s. */
        if (scale <= 0 || scale >= last_scale || last_scale < 1000)
            return ms;
        ms += number * scale;
        last_scale = scale;
        after += strlen(unit);
        if (line_time_scale(unit) > 0 || at != text)
            *end = after;
        at = skip_blanks(after);
    }
}

bool line_looks_like_time(const char *text)
{
    static GRegex *shape;
    if (g_once_init_enter(&shape))
        g_once_init_leave(
            &shape, g_regex_new("^[~<>\u2248]?\\s*\\d[\\d.,:'_\\h-]*+(\\pL+)(?!/)", 0, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *unit =
        g_regex_match(shape, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return unit && line_time_scale(unit) > 0;
}
