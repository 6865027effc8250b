#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "expr/function.h"
#include "expr/lexer.h"

static Value round_integer(Machine *machine, int64_t number, int64_t decimals)
{
    __int128 unit = 1;
    for (int64_t i = MAX(decimals, -20); i < 0; i++)
        unit *= 10;
    __int128 rest = (number % unit + unit) % unit, rounded = number - rest;
    if (2 * rest > unit || (2 * rest == unit && rounded / unit % 2))
        rounded += unit;
    return rounded == (int64_t)rounded ? value_int((int64_t)rounded) : machine_overflow(machine);
}

/* Through decimal digits, since printf rounds the exact value and scaling would not. */
static double round_magnitude(double number, int decimals)
{
    char format[16], digits[700];
    if (decimals >= 0) {
        g_snprintf(format, sizeof format, "%%.%df", decimals);
    } else {
        int kept = g_snprintf(digits, sizeof digits, "%.0f", trunc(number)) + decimals;
        if (kept <= 0) {
            g_snprintf(digits, sizeof digits, "1e%d", -decimals);
            double unit = g_ascii_strtod(digits, NULL);
            return number > unit / 2 ? unit : 0;
        }
        g_snprintf(format, sizeof format, "%%.%de", kept - 1);
    }
    return g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, format, number), NULL);
}

Value convert_round(const Call *call)
{
    Machine *machine = call->machine;
    Value number = call->args[0];
    bool to_integer = call->args[1].type <= VALUE_NONE;
    int64_t decimals = to_integer ? 0 : function_integer(machine, call->args[1]);
    if (is_integer(number))
        return round_integer(machine, number.i, decimals);
    double real = function_real(machine, number);
    if (to_integer)
        return function_truncate(machine, nearbyint(real));
    if (!isfinite(real) || decimals > 330)
        return number;
    machine_spend(machine, STEPS_FOR_DIGITS * (fabs(real) > 1e20 || decimals > 20 ? 10 : 1));
    double rounded = round_magnitude(fabs(real), (int)MAX(decimals, -330));
    if (isinf(rounded))
        return machine_raise(machine, "the rounded number is too large for a float");
    return value_float(copysign(rounded, real));
}

static Value parse_int(Machine *machine, const char *text, int64_t base)
{
    g_autofree char *copy = g_strndup(text, machine_measure(machine, text));
    const char *at = g_strstrip(copy);
    g_autoptr(GString) digits = g_string_new(*at == '-' ? "-" : "+");
    at += *at == '-' || *at == '+';
    int marked = lexer_base_of_prefix(at);
    bool must_be_zero = base == 0 && !marked && *at == '0';
    base = base ? base : marked ? marked : 10;
    if (base == marked)
        at += 2 + (at[2] == '_');
    if (base < 2 || base > 36)
        return machine_raise(machine, "the base of int() must be 0, or 2 to 36");
    const char *end = lexer_scan_digits(at, (int)base, digits);
    errno = 0;
    int64_t number = g_ascii_strtoll(digits->str, NULL, (unsigned)base);
    if (end == at || *end || (must_be_zero && number))
        return machine_raise(machine, "'%.40s' is not an integer", text);
    return errno ? machine_overflow(machine) : value_int(number);
}

Value convert_int(const Call *call)
{
    Machine *machine = call->machine;
    Value value = call->args[0], base = call->args[1];
    machine_spend(machine, 10);
    if (value.type == VALUE_TEXT)
        return parse_int(machine, value.text, stopped(base) ? 10 : function_integer(machine, base));
    if (!stopped(base))
        return machine_raise(machine, "int() takes a base only for text");
    if (value.type == VALUE_FLOAT)
        return function_truncate(machine, value.f);
    return value_int(stopped(value) ? 0 : function_integer(machine, value));
}

Value convert_float(const Call *call)
{
    Value value = call->args[0];
    if (value.type != VALUE_TEXT)
        return value_float(stopped(value) ? 0 : function_real(call->machine, value));
    machine_spend(call->machine, STEPS_FOR_DIGITS + (int64_t)strlen(value.text));
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = value.text; *at;) {
        if (g_ascii_isdigit(*at))
            at = lexer_scan_digits(at, 10, plain);
        else
            g_string_append_c(plain, *at++);
    }
    double number;
    /* C would also read nan(123). */
    if (strchr(plain->str, '(') || !number_parse(g_strstrip(plain->str), &number))
        return machine_raise(call->machine, "'%.40s' is not a number", value.text);
    return value_float(number);
}
