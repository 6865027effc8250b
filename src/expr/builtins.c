#include <math.h>

#include "expr/format.h"
#include "expr/function.h"

static Value run_range(const Call *call)
{
    int64_t bounds[] = {0, 0, 1}, count = call->positional->count;
    for (int i = 0; i < count; i++)
        bounds[count == 1 ? 1 : i] = function_integer(call->machine, call->args[i]);
    return list_range(call->machine, bounds[0], bounds[1], bounds[2]);
}

static Value copy_as(Machine *machine, ListKind kind, Value iterable)
{
    ValueList *list = list_new(machine, kind, 0);
    if (!stopped(iterable))
        list_extend(machine, list, list_iterate(machine, iterable));
    return list_value(machine, list);
}

static Value run_list(const Call *call)
{
    return copy_as(call->machine, LIST_LIST, call->args[0]);
}

static Value arange_floats(Machine *machine, double start, double stop, double step)
{
    double count = ceil((stop - start) / step);
    if (!isfinite(count))
        return machine_raise(machine, "np.arange() would never end");
    ValueList *array = list_new(machine, LIST_ARRAY, (int64_t)CLAMP(count, 0, 1e18));
    /* NumPy steps by the distance between its first two values, rounding and all. */
    double second = start + step;
    for (int64_t i = 0; i < array->capacity; i++)
        list_append(machine, array,
                    value_float(i == 1 ? second : start + (double)i * (second - start)));
    return list_value(machine, array);
}

static Value run_arange(const Call *call)
{
    Machine *machine = call->machine;
    bool only_stop = stopped(call->args[1]);
    Value start = only_stop || stopped(call->args[0]) ? value_int(0) : call->args[0];
    Value stop = call->args[only_stop ? 0 : 1];
    Value step = call->args[2].type <= VALUE_NONE ? value_int(1) : call->args[2];
    if (!stopped(call->args[3]))
        return machine_refuse(machine, "the dtype of np.arange() is not supported");
    if (is_integer(start) && is_integer(stop) && is_integer(step))
        return copy_as(machine, LIST_ARRAY, list_range(machine, start.i, stop.i, step.i));
    return arange_floats(machine, function_real(machine, start), function_real(machine, stop),
                         function_real(machine, step));
}

static Value run_len(const Call *call)
{
    return list_length(call->machine, call->args[0]);
}

static Value apply_key(Machine *machine, Value key, Value item)
{
    if (key.type <= VALUE_NONE)
        return item;
    if (!is_list(key, LIST_OBJECT))
        return machine_raise(machine, "a key must be a function, not %s", list_type_name(key));
    if (!key.list->function)
        return machine_refuse(machine, "%.40s() is not supported", key.list->name);
    ValueList one = {.kind = LIST_TUPLE, .count = 1, .items = &item};
    return function_call(&(Call){machine, key.list->function, &one, {{0}}});
}

static Value find_extreme(const Call *call, Operator beats)
{
    Machine *machine = call->machine;
    const ValueList *list = call->positional;
    Value best = call->args[1], best_key = value_missing();
    if (list->count == 1)
        list = list_consume(machine, list->items[0]);
    else if (!stopped(best))
        return machine_raise(machine, "%s() takes a default only for a list", call->function->name);
    for (int64_t i = 0; i < list->count && machine_spend(machine, 1); i++) {
        Value item = list_item(list, i), key = apply_key(machine, call->args[0], item);
        if (i == 0 || operator_compare(machine, beats, key, best_key)) {
            best = item;
            best_key = key;
        }
    }
    return stopped(best) ? machine_raise(machine, "%s() of nothing", call->function->name) : best;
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
    Machine *machine;
    const Value *keys;
    Operator after;
} Sorting;

static int compare_positions(const void *a, const void *b, void *context)
{
    const Sorting *sorting = context;
    return machine_spend(sorting->machine, 2) &&
           operator_compare(sorting->machine, sorting->after, sorting->keys[*(const int *)a],
                            sorting->keys[*(const int *)b]);
}

static Value run_sorted(const Call *call)
{
    Machine *machine = call->machine;
    const ValueList *list = list_consume(machine, call->args[0]);
    bool reverse = !stopped(call->args[2]) && function_integer(machine, call->args[2]);
    ValueList *sorted = list_new(machine, LIST_LIST, list->count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    /* `sorted` holds the keys until their order is known. */
    for (int i = 0; i < list->count && !machine->error; i++) {
        list_append(machine, sorted, apply_key(machine, call->args[1], list_item(list, i)));
        g_array_append_val(order, i);
    }
    /* GLib's sort is stable, and asks only whether the first goes after the second. */
    g_array_sort_with_data(order, compare_positions,
                           &(Sorting){machine, sorted->items, reverse ? OP_LESS : OP_GREATER});
    for (int i = 0; i < sorted->count; i++)
        sorted->items[i] = list_item(list, g_array_index(order, int, i));
    return list_value(machine, sorted);
}

static Value run_sum(const Call *call)
{
    if (call->args[1].type == VALUE_TEXT)
        return machine_raise(call->machine, "sum() cannot join text");
    return function_fold(call, OP_ADD, value_int(0));
}

static Value run_abs(const Call *call)
{
    Value value = call->args[0];
    if (is_list(value, LIST_ARRAY))
        return machine_refuse(call->machine, "abs() of an array is not supported");
    bool negative = signbit(function_real(call->machine, value));
    return operator_unary(call->machine, negative ? OP_SUBTRACT : OP_ADD, value);
}

static bool some_item_is(const Call *call, bool truth)
{
    const ValueList *list = list_iterate(call->machine, call->args[0]);
    for (int64_t i = 0; i < list->count && machine_spend(call->machine, 1); i++)
        if (operator_truth(call->machine, list_item(list, i)) == truth)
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
        return machine_text(call->machine, "", 0);
    return format_convert(call->machine, call->args[0], 's');
}

/* By Euclid's extended algorithm. `number` is from 0 to below `modulus`. */
static __int128 modular_inverse(Machine *machine, __int128 number, __int128 modulus)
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
        machine_raise(machine, "the base of pow() has no inverse for that modulus");
    return (x + modulus) % modulus;
}

static Value run_pow(const Call *call)
{
    Machine *machine = call->machine;
    if (call->args[2].type <= VALUE_NONE)
        return operator_binary(machine, OP_POWER, call->args[0], call->args[1]);
    __int128 base = function_integer(machine, call->args[0]);
    __int128 exponent = function_integer(machine, call->args[1]);
    __int128 modulus = function_integer(machine, call->args[2]), size = ABS(modulus);
    if (modulus == 0)
        return machine_raise(machine, "the modulus of pow() must not be zero");
    base = (base % size + size) % size;
    if (exponent < 0 && machine_spend(machine, 200))
        base = modular_inverse(machine, base, size);
    __int128 power = 1 % size;
    for (exponent = ABS(exponent); exponent && machine_spend(machine, 4); exponent >>= 1) {
        power = exponent & 1 ? power * base % size : power;
        base = base * base % size;
    }
    return value_int((int64_t)(modulus < 0 && power ? power - size : power));
}

static Value run_ceil_div(const Call *call)
{
    Machine *machine = call->machine;
    Value a = call->args[0], b = call->args[1];
    if (!value_is_number(a) || !value_is_number(b))
        return machine_raise(machine, "ceil_div() takes numbers");
    Value below = operator_binary(machine, OP_FLOOR_DIVIDE, a, b);
    bool inexact = operator_truth(machine, operator_binary(machine, OP_MODULO, a, b));
    return inexact ? operator_binary(machine, OP_ADD, below, value_int(1)) : below;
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
