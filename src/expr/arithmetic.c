#include <math.h>

#include "expr/format.h"
#include "expr/operator.h"

const char *operator_spelling(Operator op)
{
    static const char *const spellings[] = {
        "+", "-", "*", "/",  "//", "%",  "**", "<<", ">>", "&",      "|",  "^",
        "@", "~", "<", "<=", ">",  ">=", "==", "!=", "in", "not in", "is", "is not"};
    return spellings[op];
}

static Value wrong_types(Machine *machine, Operator op, Value a, Value b)
{
    return machine_raise(machine, "cannot apply %s to %s and %s", operator_spelling(op),
                         list_type_name(a), list_type_name(b));
}

static Value division_by_zero(Machine *machine)
{
    return machine_raise(machine, "division by zero");
}

double operator_fmod(Machine *machine, double a, double b)
{
    if (isfinite(a) && b != 0 && fabs(a) > fabs(b))
        machine_spend(machine, ilogb(a) - ilogb(b));
    return fmod(a, b);
}

static Value float_divide(Machine *machine, Operator op, double a, double b)
{
    if (b == 0)
        return division_by_zero(machine);
    if (op == OP_DIVIDE)
        return value_float(a / b);
    double rest = operator_fmod(machine, a, b), quotient = (a - rest) / b;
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

static Value float_power(Machine *machine, double base, double exponent)
{
    double power = pow(base, exponent);
    machine_spend(machine, 4);
    if (isfinite(power) || !isfinite(base) || !isfinite(exponent))
        return value_float(power);
    if (isnan(power) && isfinite(pow(-base, exponent)))
        return machine_refuse(machine, "the power is a complex number, which is not supported");
    return base == 0 ? division_by_zero(machine)
                     : machine_raise(machine, "the power is too large for a float");
}

static Value float_binary(Machine *machine, Operator op, Value left, Value right)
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
        return float_divide(machine, op, a, b);
    case OP_POWER:
        return float_power(machine, a, b);
    default:
        return wrong_types(machine, op, left, right);
    }
}

/* Rounded once, even for integers that a float cannot hold. */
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

static Value int_divide(Machine *machine, Operator op, int64_t a, int64_t b)
{
    if (b == 0)
        return division_by_zero(machine);
    if (op == OP_DIVIDE)
        return value_float(exact_ratio(a, b));
    if (b == -1) /* C traps on INT64_MIN / -1 */
        return op == OP_MODULO ? value_int(0) : operator_unary(machine, OP_SUBTRACT, value_int(a));
    int64_t quotient = a / b, rest = a % b;
    bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    return value_int(op == OP_MODULO ? rest + (rounded_up ? b : 0) : quotient - rounded_up);
}

static Value int_power(Machine *machine, int64_t base, int64_t exponent)
{
    if (exponent < 0)
        return float_power(machine, (double)base, (double)exponent);
    if (base >= -1 && base <= 1 && exponent > 2)
        exponent = 2 - exponent % 2;
    int64_t power = 1;
    for (; exponent; exponent >>= 1)
        if ((exponent & 1 && __builtin_mul_overflow(power, base, &power)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return machine_overflow(machine);
    return value_int(power);
}

static Value int_shift(Machine *machine, Operator op, int64_t a, int64_t count)
{
    if (count < 0)
        return machine_raise(machine, "cannot shift by a negative count");
    if (op == OP_SHIFT_RIGHT || a == 0)
        return value_int(a >> MIN(count, 63));
    if (count > 63 || __builtin_mul_overflow(a, (uint64_t)1 << count, &a))
        return machine_overflow(machine);
    return value_int(a);
}

static Value int_binary(Machine *machine, Operator op, Value a, Value b)
{
    int64_t i;
    ValueType bits_type = a.type == b.type ? a.type : VALUE_INT;
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a.i, b.i, &i) ? machine_overflow(machine) : value_int(i);
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a.i, b.i, &i) ? machine_overflow(machine) : value_int(i);
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a.i, b.i, &i) ? machine_overflow(machine) : value_int(i);
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return int_divide(machine, op, a.i, b.i);
    case OP_POWER:
        return int_power(machine, a.i, b.i);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return int_shift(machine, op, a.i, b.i);
    case OP_BIT_AND:
        return (Value){.type = bits_type, .i = a.i & b.i};
    case OP_BIT_OR:
        return (Value){.type = bits_type, .i = a.i | b.i};
    case OP_BIT_XOR:
        return (Value){.type = bits_type, .i = a.i ^ b.i};
    default:
        return wrong_types(machine, op, a, b);
    }
}

/* An array with a number, item by item: 2**np.arange(5). */
static Value array_binary(Machine *machine, Operator op, Value a, Value b)
{
    if (!value_is_number(a) && !value_is_number(b))
        return machine_refuse(machine, "%s on %s and %s is not supported", operator_spelling(op),
                              list_type_name(a), list_type_name(b));
    bool on_left = a.type == VALUE_LIST;
    const ValueList *array = list_consume(machine, on_left ? a : b);
    ValueList *result = list_new(machine, LIST_ARRAY, array->count);
    for (int64_t i = 0; i < array->count && !machine->error; i++) {
        Value item = list_item(array, i);
        list_append(machine, result,
                    operator_binary(machine, op, on_left ? item : a, on_left ? b : item));
    }
    /* Where Python raises, NumPy mostly warns and goes on. */
    machine->refused = machine->error != NULL;
    return list_value(machine, result);
}

static Value sequence_binary(Machine *machine, Operator op, Value a, Value b)
{
    if (is_list(a, LIST_ARRAY) || is_list(b, LIST_ARRAY))
        return array_binary(machine, op, a, b);
    if (op == OP_MODULO && a.type == VALUE_TEXT)
        return format_percent(machine, a.text, b);
    if (op == OP_ADD && list_can_join(a) && a.type == b.type &&
        (a.type == VALUE_TEXT || a.list->kind == b.list->kind))
        return list_join(machine, a, b);
    if (op == OP_MULTIPLY && list_can_join(a) && is_integer(b))
        return list_repeat(machine, a, b.i);
    if (op == OP_MULTIPLY && is_integer(a) && list_can_join(b))
        return list_repeat(machine, b, a.i);
    return wrong_types(machine, op, a, b);
}

Value operator_binary(Machine *machine, Operator op, Value a, Value b)
{
    if (is_integer(a) && is_integer(b))
        return int_binary(machine, op, a, b);
    if (value_is_number(a) && value_is_number(b))
        return float_binary(machine, op, a, b);
    return sequence_binary(machine, op, a, b);
}

Value operator_unary(Machine *machine, Operator op, Value value)
{
    if (is_integer(value) && op == OP_INVERT)
        return value_int(~value.i);
    if (op != OP_INVERT && (value_is_number(value) || is_list(value, LIST_ARRAY)))
        return operator_binary(machine, OP_MULTIPLY, value, value_int(op == OP_ADD ? 1 : -1));
    if (is_list(value, LIST_ARRAY))
        return array_binary(machine, OP_BIT_XOR, value, value_int(-1));
    return machine_raise(machine, "cannot apply %s to %s", operator_spelling(op),
                         list_type_name(value));
}
