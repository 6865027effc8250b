#include <math.h>
#include <string.h>

#include "expr/operator.h"

static bool compare(Machine *machine, Operator op, Value a, Value b, int depth);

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
static bool identical(Machine *machine, Value a, Value b)
{
    if (a.type != b.type)
        return false;
    if (a.type == VALUE_TEXT)
        machine_measure(machine, a.text);
    if (a.type != VALUE_LIST)
        return value_equal(a, b);
    return a.list == b.list || (is_list(a, LIST_OBJECT) && is_list(b, LIST_OBJECT) &&
                                g_str_equal(a.list->name, b.list->name));
}

/* Within a list, even NaN equals itself. */
static bool same_item(Machine *machine, Value a, Value b, int depth)
{
    return (is_nan(a) && is_nan(b)) || compare(machine, OP_EQUAL, a, b, depth);
}

static bool compare_lists(Machine *machine, Operator op, const ValueList *a, const ValueList *b,
                          int depth)
{
    bool for_equality = op >= OP_EQUAL;
    int64_t shared = for_equality && a->count != b->count ? 0 : MIN(a->count, b->count);
    for (int64_t i = 0; i < shared; i++) {
        if (!machine_may_descend(machine, depth) || !machine_spend(machine, 2))
            return false;
        Value x = list_item(a, i), y = list_item(b, i);
        if (!same_item(machine, x, y, depth))
            return for_equality ? op == OP_NOT_EQUAL : compare(machine, op, x, y, depth);
    }
    return order_satisfies(op, (a->count > b->count) - (a->count < b->count));
}

static bool compare_others(Machine *machine, Operator op, Value a, Value b, int depth)
{
    if (is_list(a, LIST_ARRAY) || is_list(b, LIST_ARRAY))
        machine_refuse(machine, "comparing an array is not supported");
    else if (a.type == VALUE_LIST && is_list(b, a.list->kind) &&
             (list_can_join(a) || (is_list(a, LIST_RANGE) && op >= OP_EQUAL)))
        return compare_lists(machine, op, a.list, b.list, depth + 1);
    else if (op >= OP_EQUAL)
        return identical(machine, a, b) == (op == OP_EQUAL);
    else
        machine_raise(machine, "cannot compare %s and %s with %s", list_type_name(a),
                      list_type_name(b), operator_spelling(op));
    return false;
}

static bool compare(Machine *machine, Operator op, Value a, Value b, int depth)
{
    if (is_integer(a) && is_integer(b))
        return order_satisfies(op, (a.i > b.i) - (a.i < b.i));
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(op, a, b);
    if (a.type != VALUE_TEXT || b.type != VALUE_TEXT)
        return compare_others(machine, op, a, b, depth);
    machine_measure(machine, a.text);
    return order_satisfies(op, strcmp(a.text, b.text));
}

static bool range_contains(const ValueList *range, int64_t number)
{
    __int128 offset = (__int128)number - range->start, index = offset / range->step;
    return index >= 0 && index < range->count && index * range->step == offset;
}

static bool contains(Machine *machine, Value container, Value item)
{
    if (container.type == VALUE_TEXT && item.type == VALUE_TEXT)
        return memmem(container.text, machine_measure(machine, container.text), item.text,
                      machine_measure(machine, item.text)) != NULL;
    if (container.type == VALUE_TEXT || (is_list(container, LIST_SET) && is_list(item, LIST_LIST)))
        machine_raise(machine, "cannot look for %s in %s", list_type_name(item),
                      list_type_name(container));
    if (is_list(container, LIST_RANGE) && is_integer(item))
        return range_contains(container.list, item.i);
    const ValueList *list = list_iterate(machine, container);
    for (int64_t i = 0; i < list->count && machine_spend(machine, 2); i++)
        if (same_item(machine, list_item(list, i), item, 0))
            return true;
    return false;
}

bool operator_compare(Machine *machine, Operator op, Value a, Value b)
{
    if (op <= OP_NOT_EQUAL)
        return compare(machine, op, a, b, 0);
    if (op <= OP_NOT_IN)
        return contains(machine, b, a) == (op == OP_IN);
    return identical(machine, a, b) == (op == OP_IS);
}

bool operator_truth(Machine *machine, Value value)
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
        machine_refuse(machine, "the truth of an array is not supported");
    return value.list->count || is_list(value, LIST_GENERATOR) || is_list(value, LIST_OBJECT);
}
