#include "expr/operator.h"

#include <math.h>
#include <string.h>

#include "expr/format.h"

const char *operator_spelling(Operator op)
{
    static const char *const spellings[] = {
        "+", "-", "*", "/",  "//", "%",  "**", "<<", ">>", "&",      "|",  "^",
        "@", "~", "<", "<=", ">",  ">=", "==", "!=", "in", "not in", "is", "is not"};
    return spellings[op];
}

static Value wrong_types(ExprContext *context, Operator op, Value a, Value b)
{
    return context_raise(context, "cannot apply %s to %s and %s", operator_spelling(op),
                         list_type_name(a), list_type_name(b));
}

static Value division_by_zero(ExprContext *context)
{
    return context_raise(context, "division by zero");
}

double operator_fmod(ExprContext *context, double a, double b)
{
    if (isfinite(a) && b != 0 && fabs(a) > fabs(b))
        context_spend(context, ilogb(a) - ilogb(b));
    return fmod(a, b);
}

static Value float_divide(ExprContext *context, Operator op, double a, double b)
{
    if (b == 0)
        return division_by_zero(context);
    if (op == OP_DIVIDE)
        return value_float(a / b);
    double rest = operator_fmod(context, a, b), quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) {
        rest += b;
        quotient -= 1;
    }
    if (op == OP_MODULO)
        return value_float(rest != 0 ? rest : copysign(0, b));
    /* The quotient is a whole number but for the rounding of its division. */
    double whole = floor(quotient);
    return value_float(quotient != 0 ? whole + (quotient - whole > 0.5) : copysign(0, a / b));
}

static Value float_power(ExprContext *context, double base, double exponent)
{
    double power = pow(base, exponent);
    context_spend(context, 4);
    if (isfinite(power) || !isfinite(base) || !isfinite(exponent))
        return value_float(power);
    if (isnan(power) && isfinite(pow(-base, exponent)))
        return context_refuse(context, "the power is a complex number, which is not supported");
    return base == 0 ? division_by_zero(context)
                     : context_raise(context, "the power is too large for a float");
}

static Value float_binary(ExprContext *context, Operator op, Value left, Value right)
{
    double a = value_as_double(left), b = value_as_double(right);
    switch (op) {
    case OP_ADD:
        return value_float(a + b);
    case OP_SUBTRACT:
        return value_float(a - b);
    case OP_MULTIPLY:
        return value_float(a * b);
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return float_divide(context, op, a, b);
    case OP_POWER:
        return float_power(context, a, b);
    default:
        return wrong_types(context, op, left, right);
    }
}

/* Divides with only one rounding, even for integers that a float cannot hold. */
static double exact_ratio(int64_t a, int64_t b)
{
    uint64_t top = a < 0 ? -(uint64_t)a : (uint64_t)a, bottom = b < 0 ? -(uint64_t)b : (uint64_t)b;
    if (top == 0 || (top | bottom) >> 53 == 0)
        return (double)a / (double)b;
    int shift = 64 + __builtin_clzll(top);
    unsigned __int128 scaled = (unsigned __int128)top << shift;
    unsigned __int128 quotient = scaled / bottom | (scaled % bottom != 0);
    return ldexp((double)quotient, -shift) * ((a < 0) == (b < 0) ? 1 : -1);
}

static Value int_divide(ExprContext *context, Operator op, int64_t a, int64_t b)
{
    if (b == 0)
        return division_by_zero(context);
    if (op == OP_DIVIDE)
        return value_float(exact_ratio(a, b));
    if (b == -1) /* C traps on INT64_MIN / -1 */
        return op == OP_MODULO ? value_int(0) : operator_unary(context, OP_SUBTRACT, value_int(a));
    int64_t quotient = a / b, rest = a % b;
    bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    return value_int(op == OP_MODULO ? rest + (rounded_up ? b : 0) : quotient - rounded_up);
}

static Value int_power(ExprContext *context, int64_t base, int64_t exponent)
{
    if (exponent < 0)
        return float_power(context, (double)base, (double)exponent);
    if (base >= -1 && base <= 1 && exponent > 2)
        exponent = 2 - exponent % 2;
    int64_t power = 1;
    for (; exponent; exponent >>= 1)
        if ((exponent & 1 && __builtin_mul_overflow(power, base, &power)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return context_overflow(context);
    return value_int(power);
}

static Value int_shift(ExprContext *context, Operator op, int64_t a, int64_t count)
{
    if (count < 0)
        return context_raise(context, "cannot shift by a negative count");
    if (op == OP_SHIFT_RIGHT || a == 0)
        return value_int(a >> MIN(count, 63));
    if (count > 63 || __builtin_mul_overflow(a, (uint64_t)1 << count, &a))
        return context_overflow(context);
    return value_int(a);
}

static Value int_binary(ExprContext *context, Operator op, Value a, Value b)
{
    int64_t i;
    ValueType bits_type = a.type == b.type ? a.type : VALUE_INT;
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a.i, b.i, &i) ? context_overflow(context) : value_int(i);
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a.i, b.i, &i) ? context_overflow(context) : value_int(i);
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a.i, b.i, &i) ? context_overflow(context) : value_int(i);
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return int_divide(context, op, a.i, b.i);
    case OP_POWER:
        return int_power(context, a.i, b.i);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return int_shift(context, op, a.i, b.i);
    case OP_BIT_AND:
        return (Value){.type = bits_type, .i = a.i & b.i};
    case OP_BIT_OR:
        return (Value){.type = bits_type, .i = a.i | b.i};
    case OP_BIT_XOR:
        return (Value){.type = bits_type, .i = a.i ^ b.i};
    default:
        return wrong_types(context, op, a, b);
    }
}

/* Combines an array with a number, item by item, as in 2**np.arange(5). */
static Value array_binary(ExprContext *context, Operator op, Value a, Value b)
{
    if (!value_is_number(a) && !value_is_number(b))
        return context_refuse(context, "%s on %s and %s is not supported", operator_spelling(op),
                              list_type_name(a), list_type_name(b));
    bool on_left = a.type == VALUE_LIST;
    const ValueList *array = list_consume(context, on_left ? a : b);
    ValueList *result = list_new(context, LIST_ARRAY, array->count);
    for (int64_t i = 0; i < array->count && !context->error; i++) {
        Value item = list_item(array, i);
        list_append(context, result,
                    operator_binary(context, op, on_left ? item : a, on_left ? b : item));
    }
    /* Where Python raises, NumPy mostly warns and goes on. */
    context->refused = context->error != NULL;
    return list_value(context, result);
}

static Value sequence_binary(ExprContext *context, Operator op, Value a, Value b)
{
    if (is_list(a, LIST_ARRAY) || is_list(b, LIST_ARRAY))
        return array_binary(context, op, a, b);
    if (op == OP_MODULO && a.type == VALUE_TEXT)
        return format_percent(context, a.text, b);
    if (op == OP_ADD && list_can_join(a) && a.type == b.type &&
        (a.type == VALUE_TEXT || a.list->kind == b.list->kind))
        return list_join(context, a, b);
    if (op == OP_MULTIPLY && list_can_join(a) && is_integer(b))
        return list_repeat(context, a, b.i);
    if (op == OP_MULTIPLY && is_integer(a) && list_can_join(b))
        return list_repeat(context, b, a.i);
    return wrong_types(context, op, a, b);
}

Value operator_binary(ExprContext *context, Operator op, Value a, Value b)
{
    if (is_integer(a) && is_integer(b))
        return int_binary(context, op, a, b);
    if (value_is_number(a) && value_is_number(b))
        return float_binary(context, op, a, b);
    return sequence_binary(context, op, a, b);
}

Value operator_unary(ExprContext *context, Operator op, Value value)
{
    if (is_integer(value) && op == OP_INVERT)
        return value_int(~value.i);
    if (op != OP_INVERT && (value_is_number(value) || is_list(value, LIST_ARRAY)))
        return operator_binary(context, OP_MULTIPLY, value, value_int(op == OP_ADD ? 1 : -1));
    if (is_list(value, LIST_ARRAY))
        return array_binary(context, OP_BIT_XOR, value, value_int(-1));
    return context_raise(context, "cannot apply %s to %s", operator_spelling(op),
                         list_type_name(value));
}

static bool compare(ExprContext *context, Operator op, Value a, Value b, int depth);

/* `order` is below, at or above zero, as from strcmp. */
static bool order_satisfies(Operator op, int order)
{
    switch (op) {
    case OP_LESS:
        return order < 0;
    case OP_LESS_EQUAL:
        return order <= 0;
    case OP_GREATER:
        return order > 0;
    case OP_GREATER_EQUAL:
        return order >= 0;
    default:
        return (order == 0) == (op == OP_EQUAL);
    }
}

static bool is_nan(Value value)
{
    return value.type == VALUE_FLOAT && isnan(value.f);
}

static bool compare_numbers(Operator op, Value a, Value b)
{
    if (is_nan(a) || is_nan(b))
        return op == OP_NOT_EQUAL;
    double x = value_as_double(a), y = value_as_double(b);
    if (x == y && fabs(x) >= 0x1p53) /* an integer may have been rounded */
        return order_satisfies(op, value_compare(a, b));
    return order_satisfies(op, (x > y) - (x < y));
}

/* Python leaves it open whether equal numbers or texts are one object. Here they are. */
static bool identical(ExprContext *context, Value a, Value b)
{
    if (a.type != b.type)
        return false;
    if (a.type == VALUE_TEXT)
        context_strlen(context, a.text);
    if (a.type != VALUE_LIST)
        return value_equal(a, b);
    return a.list == b.list || (is_list(a, LIST_OBJECT) && is_list(b, LIST_OBJECT) &&
                                g_str_equal(a.list->name, b.list->name));
}

/* Within a list, even NaN equals itself. */
static bool same_item(ExprContext *context, Value a, Value b, int depth)
{
    return (is_nan(a) && is_nan(b)) || compare(context, OP_EQUAL, a, b, depth);
}

static bool compare_lists(ExprContext *context, Operator op, const ValueList *a, const ValueList *b,
                          int depth)
{
    bool for_equality = op >= OP_EQUAL;
    int64_t shared = for_equality && a->count != b->count ? 0 : MIN(a->count, b->count);
    for (int64_t i = 0; i < shared; i++) {
        if (!context_may_descend(context, depth) || !context_spend(context, 2))
            return false;
        Value x = list_item(a, i), y = list_item(b, i);
        if (!same_item(context, x, y, depth))
            return for_equality ? op == OP_NOT_EQUAL : compare(context, op, x, y, depth);
    }
    return order_satisfies(op, (a->count > b->count) - (a->count < b->count));
}

static bool compare_others(ExprContext *context, Operator op, Value a, Value b, int depth)
{
    if (is_list(a, LIST_ARRAY) || is_list(b, LIST_ARRAY))
        context_refuse(context, "comparing an array is not supported");
    else if (a.type == VALUE_LIST && is_list(b, a.list->kind) &&
             (list_can_join(a) || (is_list(a, LIST_RANGE) && op >= OP_EQUAL)))
        return compare_lists(context, op, a.list, b.list, depth + 1);
    else if (op >= OP_EQUAL)
        return identical(context, a, b) == (op == OP_EQUAL);
    else
        context_raise(context, "cannot compare %s and %s with %s", list_type_name(a),
                      list_type_name(b), operator_spelling(op));
    return false;
}

static bool compare(ExprContext *context, Operator op, Value a, Value b, int depth)
{
    if (is_integer(a) && is_integer(b))
        return order_satisfies(op, (a.i > b.i) - (a.i < b.i));
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(op, a, b);
    if (a.type != VALUE_TEXT || b.type != VALUE_TEXT)
        return compare_others(context, op, a, b, depth);
    context_strlen(context, a.text);
    return order_satisfies(op, strcmp(a.text, b.text));
}

static bool range_contains(const ValueList *range, int64_t number)
{
    __int128 offset = (__int128)number - range->start, index = offset / range->step;
    return index >= 0 && index < range->count && index * range->step == offset;
}

static bool contains(ExprContext *context, Value container, Value item)
{
    if (container.type == VALUE_TEXT && item.type == VALUE_TEXT)
        return memmem(container.text, context_strlen(context, container.text), item.text,
                      context_strlen(context, item.text)) != NULL;
    if (container.type == VALUE_TEXT || (is_list(container, LIST_SET) && is_list(item, LIST_LIST)))
        context_raise(context, "cannot look for %s in %s", list_type_name(item),
                      list_type_name(container));
    if (is_list(container, LIST_RANGE) && is_integer(item))
        return range_contains(container.list, item.i);
    const ValueList *list = list_iterate(context, container);
    for (int64_t i = 0; i < list->count && context_spend(context, 2); i++)
        if (same_item(context, list_item(list, i), item, 0))
            return true;
    return false;
}

bool operator_compare(ExprContext *context, Operator op, Value a, Value b)
{
    if (op <= OP_NOT_EQUAL)
        return compare(context, op, a, b, 0);
    if (op <= OP_NOT_IN)
        return contains(context, b, a) == (op == OP_IN);
    return identical(context, a, b) == (op == OP_IS);
}

bool operator_truth(ExprContext *context, Value value)
{
    if (is_integer(value))
        return value.i != 0;
    if (value.type == VALUE_FLOAT)
        return value.f != 0;
    if (value.type == VALUE_TEXT)
        return *value.text != '\0';
    if (value.type != VALUE_LIST)
        return false;
    if (value.list->kind == LIST_ARRAY)
        context_refuse(context, "the truth of an array is not supported");
    return value.list->count || is_list(value, LIST_GENERATOR) || is_list(value, LIST_OBJECT);
}
