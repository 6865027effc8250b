/* Python's built-in functions, and np.arange. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "expr/format.h"
#include "expr/function.h"
#include "expr/lexer.h"

static Value round_integer(ExprContext *context, int64_t number, int64_t decimals)
{
    __int128 unit = 1;
    for (int64_t i = MAX(decimals, -20); i < 0; i++)
        unit *= 10;
    __int128 rest = (number % unit + unit) % unit, rounded = number - rest;
    if (2 * rest > unit || (2 * rest == unit && rounded / unit % 2))
        rounded += unit;
    return rounded == (int64_t)rounded ? value_int((int64_t)rounded) : context_overflow(context);
}

/* Rounds through decimal digits, since printf rounds the exact value and scaling would not. */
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

static Value convert_round(const Call *call)
{
    ExprContext *context = call->context;
    Value number = call->args[0];
    bool to_integer = call->args[1].type <= VALUE_NONE;
    int64_t decimals = to_integer ? 0 : function_integer(context, call->args[1]);
    if (is_integer(number))
        return round_integer(context, number.i, decimals);
    double real = function_real(context, number);
    if (to_integer)
        return function_truncate(context, nearbyint(real));
    if (!isfinite(real) || decimals > 330)
        return number;
    context_spend(context, STEPS_FOR_DIGITS * (fabs(real) > 1e20 || decimals > 20 ? 10 : 1));
    double rounded = round_magnitude(fabs(real), (int)MAX(decimals, -330));
    if (isinf(rounded))
        return context_raise(context, "the rounded number is too large for a float");
    return value_float(copysign(rounded, real));
}

static Value parse_int(ExprContext *context, const char *text, int64_t base)
{
    g_autofree char *copy = g_strndup(text, context_strlen(context, text));
    const char *at = g_strstrip(copy);
    g_autoptr(GString) digits = g_string_new(*at == '-' ? "-" : "+");
    at += *at == '-' || *at == '+';
    int marked = lexer_base_of_prefix(at);
    bool must_be_zero = base == 0 && !marked && *at == '0';
    base = base ? base : marked ? marked : 10;
    if (base == marked)
        at += 2 + (at[2] == '_');
    if (base < 2 || base > 36)
        return context_raise(context, "the base of int() must be 0, or 2 to 36");
    const char *end = lexer_scan_digits(at, (int)base, digits);
    errno = 0;
    int64_t number = g_ascii_strtoll(digits->str, NULL, (unsigned)base);
    if (end == at || *end || (must_be_zero && number))
        return context_raise(context, "'%.40s' is not an integer", text);
    return errno ? context_overflow(context) : value_int(number);
}

static Value convert_int(const Call *call)
{
    ExprContext *context = call->context;
    Value value = call->args[0], base = call->args[1];
    context_spend(context, 10);
    if (value.type == VALUE_TEXT)
        return parse_int(context, value.text, stopped(base) ? 10 : function_integer(context, base));
    if (!stopped(base))
        return context_raise(context, "int() takes a base only for text");
    if (value.type == VALUE_FLOAT)
        return function_truncate(context, value.f);
    return value_int(stopped(value) ? 0 : function_integer(context, value));
}

static Value convert_float(const Call *call)
{
    Value value = call->args[0];
    if (value.type != VALUE_TEXT)
        return value_float(stopped(value) ? 0 : function_real(call->context, value));
    context_spend(call->context, STEPS_FOR_DIGITS + (int64_t)strlen(value.text));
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
        return context_raise(call->context, "'%.40s' is not a number", value.text);
    return value_float(number);
}

static Value run_range(const Call *call)
{
    int64_t bounds[] = {0, 0, 1}, count = call->positional->count;
    for (int i = 0; i < count; i++)
        bounds[count == 1 ? 1 : i] = function_integer(call->context, call->args[i]);
    return list_range(call->context, bounds[0], bounds[1], bounds[2]);
}

static Value copy_as(ExprContext *context, ListKind kind, Value iterable)
{
    ValueList *list = list_new(context, kind, 0);
    if (!stopped(iterable))
        list_extend(context, list, list_iterate(context, iterable));
    return list_value(context, list);
}

static Value run_list(const Call *call)
{
    return copy_as(call->context, LIST_LIST, call->args[0]);
}

static Value arange_floats(ExprContext *context, double start, double stop, double step)
{
    double count = ceil((stop - start) / step);
    if (!isfinite(count))
        return context_raise(context, "np.arange() would never end");
    ValueList *array = list_new(context, LIST_ARRAY, (int64_t)CLAMP(count, 0, 1e18));
    /* NumPy steps by the distance between its first two values, rounding and all. */
    double second = start + step;
    for (int64_t i = 0; i < array->capacity; i++)
        list_append(context, array,
                    value_float(i == 1 ? second : start + (double)i * (second - start)));
    return list_value(context, array);
}

static Value run_arange(const Call *call)
{
    ExprContext *context = call->context;
    bool only_stop = stopped(call->args[1]);
    Value start = only_stop || stopped(call->args[0]) ? value_int(0) : call->args[0];
    Value stop = call->args[only_stop ? 0 : 1];
    Value step = call->args[2].type <= VALUE_NONE ? value_int(1) : call->args[2];
    if (!stopped(call->args[3]))
        return context_refuse(context, "the dtype of np.arange() is not supported");
    if (is_integer(start) && is_integer(stop) && is_integer(step))
        return copy_as(context, LIST_ARRAY, list_range(context, start.i, stop.i, step.i));
    return arange_floats(context, function_real(context, start), function_real(context, stop),
                         function_real(context, step));
}

static Value run_len(const Call *call)
{
    return list_length(call->context, call->args[0]);
}

static Value apply_key(ExprContext *context, Value key, Value item)
{
    if (key.type <= VALUE_NONE)
        return item;
    if (!is_list(key, LIST_OBJECT))
        return context_raise(context, "a key must be a function, not %s", list_type_name(key));
    if (!key.list->function)
        return context_refuse(context, "%.40s() is not supported", key.list->name);
    ValueList one = {.kind = LIST_TUPLE, .count = 1, .items = &item};
    return function_call(&(Call){context, key.list->function, &one, {{0}}});
}

static Value find_extreme(const Call *call, Operator beats)
{
    ExprContext *context = call->context;
    const ValueList *list = call->positional;
    Value best = call->args[1], best_key = value_missing();
    if (list->count == 1)
        list = list_consume(context, list->items[0]);
    else if (!stopped(best))
        return context_raise(context, "%s() takes a default only for a list", call->function->name);
    for (int64_t i = 0; i < list->count && context_spend(context, 1); i++) {
        Value item = list_item(list, i), key = apply_key(context, call->args[0], item);
        if (i == 0 || operator_compare(context, beats, key, best_key)) {
            best = item;
            best_key = key;
        }
    }
    return stopped(best) ? context_raise(context, "%s() of nothing", call->function->name) : best;
}

static Value run_min(const Call *call)
{
    return find_extreme(call, OP_LESS);
}

static Value run_max(const Call *call)
{
    return find_extreme(call, OP_GREATER);
}

typedef struct {
    ExprContext *context;
    const Value *keys;
    Operator after;
} Sorting;

static int compare_positions(const void *a, const void *b, void *context)
{
    const Sorting *sorting = context;
    return context_spend(sorting->context, 2) &&
           operator_compare(sorting->context, sorting->after, sorting->keys[*(const int *)a],
                            sorting->keys[*(const int *)b]);
}

static Value run_sorted(const Call *call)
{
    ExprContext *context = call->context;
    const ValueList *list = list_consume(context, call->args[0]);
    bool reverse = !stopped(call->args[2]) && function_integer(context, call->args[2]);
    ValueList *sorted = list_new(context, LIST_LIST, list->count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    /* `sorted` holds the keys until their order is known. */
    for (int i = 0; i < list->count && !context->error; i++) {
        list_append(context, sorted, apply_key(context, call->args[1], list_item(list, i)));
        g_array_append_val(order, i);
    }
    /* GLib's sort is stable, and asks only whether the first goes after the second. */
    g_array_sort_with_data(order, compare_positions,
                           &(Sorting){context, sorted->items, reverse ? OP_LESS : OP_GREATER});
    for (int i = 0; i < sorted->count; i++)
        sorted->items[i] = list_item(list, g_array_index(order, int, i));
    return list_value(context, sorted);
}

static Value run_sum(const Call *call)
{
    if (call->args[1].type == VALUE_TEXT)
        return context_raise(call->context, "sum() cannot join text");
    return function_fold(call, OP_ADD, value_int(0));
}

static Value run_abs(const Call *call)
{
    Value value = call->args[0];
    if (is_list(value, LIST_ARRAY))
        return context_refuse(call->context, "abs() of an array is not supported");
    bool negative = signbit(function_real(call->context, value));
    return operator_unary(call->context, negative ? OP_SUBTRACT : OP_ADD, value);
}

static bool some_item_is(const Call *call, bool truth)
{
    const ValueList *list = list_iterate(call->context, call->args[0]);
    for (int64_t i = 0; i < list->count && context_spend(call->context, 1); i++)
        if (operator_truth(call->context, list_item(list, i)) == truth)
            return true;
    return false;
}

static Value run_all(const Call *call)
{
    return value_bool(!some_item_is(call, false));
}

static Value run_any(const Call *call)
{
    return value_bool(some_item_is(call, true));
}

static Value run_str(const Call *call)
{
    if (stopped(call->args[0]))
        return context_text(call->context, "", 0);
    return format_convert(call->context, call->args[0], 's');
}

/* Uses the extended Euclidean algorithm. `number` must be at least 0 and below `modulus`. */
static __int128 modular_inverse(ExprContext *context, __int128 number, __int128 modulus)
{
    __int128 a = modulus, b = number, x = 0, y = 1;
    while (b) {
        __int128 quotient = a / b, rest = a % b, next = x - quotient * y;
        a = b;
        b = rest;
        x = y;
        y = next;
    }
    if (a != 1)
        context_raise(context, "the base of pow() has no inverse for that modulus");
    return (x + modulus) % modulus;
}

static Value run_pow(const Call *call)
{
    ExprContext *context = call->context;
    if (call->args[2].type <= VALUE_NONE)
        return operator_binary(context, OP_POWER, call->args[0], call->args[1]);
    __int128 base = function_integer(context, call->args[0]);
    __int128 exponent = function_integer(context, call->args[1]);
    __int128 modulus = function_integer(context, call->args[2]), size = ABS(modulus);
    if (modulus == 0)
        return context_raise(context, "the modulus of pow() must not be zero");
    base = (base % size + size) % size;
    if (exponent < 0 && context_spend(context, 200))
        base = modular_inverse(context, base, size);
    __int128 power = 1 % size;
    for (exponent = ABS(exponent); exponent && context_spend(context, 4); exponent >>= 1) {
        power = exponent & 1 ? power * base % size : power;
        base = base * base % size;
    }
    return value_int((int64_t)(modulus < 0 && power ? power - size : power));
}

static Value run_ceil_div(const Call *call)
{
    ExprContext *context = call->context;
    Value a = call->args[0], b = call->args[1];
    if (!value_is_number(a) || !value_is_number(b))
        return context_raise(context, "ceil_div() takes numbers");
    Value below = operator_binary(context, OP_FLOOR_DIVIDE, a, b);
    bool inexact = operator_truth(context, operator_binary(context, OP_MODULO, a, b));
    return inexact ? operator_binary(context, OP_ADD, below, value_int(1)) : below;
}

const Function builtin_functions[] = {
    {"abs", run_abs, 1, .most = 1},
    {"all", run_all, 1, .most = 1},
    {"any", run_any, 1, .most = 1},
    {"ceil_div", run_ceil_div, 2, .most = 2},
    {"float", convert_float, 0, .most = 1},
    {"int", convert_int, 0, 2, .keywords = {NULL, "base"}},
    {"len", run_len, 1, .most = 1},
    {"list", run_list, 0, .most = 1},
    {"max", run_max, 1, ANY_NUMBER, .keywords = {"key", "default"}},
    {"min", run_min, 1, ANY_NUMBER, .keywords = {"key", "default"}},
    {"np.arange", run_arange, 0, 4, .keywords = {"start", "stop", "step", "dtype"}},
    {"pow", run_pow, 2, 3, .keywords = {"base", "exp", "mod"}},
    {"range", run_range, 1, .most = 3},
    {"round", convert_round, 1, 2, .keywords = {"number", "ndigits"}},
    {"sorted", run_sorted, 1, 1, .keywords = {NULL, "key", "reverse"}},
    {"str", run_str, 0, 1, .keywords = {"object"}},
    {"sum", run_sum, 1, 2, .keywords = {NULL, "start"}},
    {0},
};
