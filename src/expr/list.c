#include "expr/list.h"

#include <string.h>

static const ValueList nothing = {.kind = LIST_LIST};

const char *list_type_name(Value value)
{
    static const char *const scalars[] = {"missing", "None", "bool", "int", "float", "str"};
    static const char *const lists[] = {"list",      "tuple", "range",   "array",
                                        "generator", "set",   "function"};
    return value.type == VALUE_LIST ? lists[value.list->kind] : scalars[value.type];
}

static bool reserve(Machine *machine, ValueList *list, int64_t more)
{
    if (more <= list->capacity - list->count)
        return true;
    size_t capacity = (size_t)list->count + (size_t)MAX(more, list->count);
    if (!machine_has_room(machine, capacity, sizeof(Value)))
        return false;
    Value *items = machine_alloc(machine, capacity * sizeof(Value));
    if (list->count)
        memcpy(items, list->items, (size_t)list->count * sizeof(Value));
    list->items = items;
    list->capacity = (int64_t)capacity;
    return true;
}

ValueList *list_new(Machine *machine, ListKind kind, int64_t capacity)
{
    ValueList *list = machine_alloc(machine, sizeof *list);
    *list = (ValueList){.kind = kind};
    reserve(machine, list, capacity);
    return list;
}

void list_append(Machine *machine, ValueList *list, Value item)
{
    if (reserve(machine, list, 1))
        list->items[list->count++] = item;
}

void list_extend(Machine *machine, ValueList *list, const ValueList *more)
{
    if (reserve(machine, list, more->count))
        for (int64_t i = 0; i < more->count; i++)
            list->items[list->count++] = list_item(more, i);
}

static __int128 count_steps(__int128 start, __int128 stop, __int128 step)
{
    __int128 span = step > 0 ? stop - start : start - stop;
    return span > 0 ? (span - 1) / (step > 0 ? step : -step) + 1 : 0;
}

static Value range_new(Machine *machine, int64_t start, __int128 step, __int128 count)
{
    if (count > INT64_MAX || step != (int64_t)step)
        return machine_overflow(machine);
    ValueList *range = list_new(machine, LIST_RANGE, 0);
    range->start = start;
    range->step = (int64_t)step;
    range->count = (int64_t)count;
    return list_value(machine, range);
}

Value list_range(Machine *machine, int64_t start, int64_t stop, int64_t step)
{
    if (step == 0)
        return machine_raise(machine, "the step of a range must not be zero");
    return range_new(machine, start, step, count_steps(start, stop, step));
}

Value list_pair(Machine *machine, Value first, Value second)
{
    ValueList *pair = list_new(machine, LIST_TUPLE, 2);
    list_append(machine, pair, first);
    list_append(machine, pair, second);
    return list_value(machine, pair);
}

static const ValueList *split_characters(Machine *machine, const char *text)
{
    ValueList *list = list_new(machine, LIST_LIST, (int64_t)strlen(text));
    while (*text && !machine->error) {
        const char *next = g_utf8_find_next_char(text, NULL);
        list_append(machine, list, machine_text(machine, text, (size_t)(next - text)));
        text = next;
    }
    return machine->error ? &nothing : list;
}

const ValueList *list_iterate(Machine *machine, Value value)
{
    if (value.type == VALUE_TEXT)
        return split_characters(machine, value.text);
    if (value.type == VALUE_LIST && value.list->kind != LIST_OBJECT)
        return value.list;
    machine_raise(machine, "cannot loop over %s", list_type_name(value));
    return &nothing;
}

const ValueList *list_consume(Machine *machine, Value value)
{
    const ValueList *list = list_iterate(machine, value);
    return machine_spend(machine, list->count) ? list : &nothing;
}

/* As list_iterate, for what has a length and can be indexed. */
static const ValueList *as_sequence(Machine *machine, Value value)
{
    if (value.type == VALUE_TEXT || (value.type == VALUE_LIST && value.list->kind <= LIST_ARRAY))
        return list_iterate(machine, value);
    machine_raise(machine, "%s is not a sequence", list_type_name(value));
    return &nothing;
}

Value list_length(Machine *machine, Value value)
{
    int64_t count = value.type == VALUE_TEXT
                        ? g_utf8_strlen(value.text, (gssize)machine_measure(machine, value.text))
                        : as_sequence(machine, value)->count;
    return machine->error ? value_missing() : value_int(count);
}

Value list_index(Machine *machine, Value value, Value index)
{
    const ValueList *list = as_sequence(machine, value);
    if (list->kind == LIST_ARRAY && index.type != VALUE_INT)
        return machine_refuse(machine, "indexing an array by %s is not supported",
                              list_type_name(index));
    if (!is_integer(index))
        return machine_raise(machine, "an index must be an integer, not %s", list_type_name(index));
    if (index.i < -list->count || index.i >= list->count)
        return machine_raise(machine, "index %" G_GINT64_FORMAT " is out of range", index.i);
    return list_item(list, index.i < 0 ? index.i + list->count : index.i);
}

static int64_t slice_bound(Value bound, int64_t count, int64_t step, bool is_start)
{
    int64_t low = step < 0 ? -1 : 0, high = low + count;
    if (bound.type == VALUE_NONE)
        return is_start == (step > 0) ? low : high;
    int64_t index = bound.i < 0 ? bound.i + count : bound.i;
    return CLAMP(index, low, high);
}

static Value join_characters(Machine *machine, const ValueList *characters)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t i = 0; i < characters->count; i++)
        g_string_append(text, characters->items[i].text);
    return machine_text(machine, text->str, text->len);
}

Value list_slice(Machine *machine, Value value, const Value bounds[static 3])
{
    const ValueList *list = as_sequence(machine, value);
    for (int i = 0; i < 3; i++)
        if (bounds[i].type != VALUE_NONE && !is_integer(bounds[i]))
            return machine_raise(machine, "a slice takes integers, not %s",
                                 list_type_name(bounds[i]));
    int64_t step = bounds[2].type == VALUE_NONE ? 1 : bounds[2].i;
    if (step == 0)
        return machine_raise(machine, "the step of a slice must not be zero");
    int64_t start = slice_bound(bounds[0], list->count, step, true);
    int64_t stop = slice_bound(bounds[1], list->count, step, false);
    int64_t count = (int64_t)count_steps(start, stop, step);
    if (list->kind == LIST_RANGE)
        return range_new(machine, list_item(list, start).i, (__int128)list->step * step, count);

    ValueList *part = list_new(machine, list->kind, count);
    for (int64_t i = 0; i < count && !machine->error; i++)
        list_append(machine, part, list->items[start + i * step]);
    return value.type == VALUE_TEXT ? join_characters(machine, part) : list_value(machine, part);
}

bool list_can_join(Value value)
{
    return value.type == VALUE_TEXT || is_list(value, LIST_LIST) || is_list(value, LIST_TUPLE);
}

Value list_join(Machine *machine, Value a, Value b)
{
    if (a.type == VALUE_TEXT) {
        g_autofree char *text = g_strconcat(a.text, b.text, NULL);
        return machine_text(machine, text, strlen(text));
    }
    ValueList *list = list_new(machine, a.list->kind, a.list->count + b.list->count);
    list_extend(machine, list, a.list);
    list_extend(machine, list, b.list);
    return list_value(machine, list);
}

static int64_t multiply_or_max(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static Value repeat_text(Machine *machine, const char *text, int64_t times)
{
    size_t size = (size_t)multiply_or_max((int64_t)machine_measure(machine, text), times);
    if (!machine_text_fits(machine, size) || !machine_spend(machine, size ? times : 0))
        return value_missing();
    g_autoptr(GString) out = g_string_sized_new(size);
    while (out->len < size)
        g_string_append(out, text);
    return machine_text(machine, out->str, out->len);
}

Value list_repeat(Machine *machine, Value value, int64_t times)
{
    times = MAX(times, 0);
    if (value.type == VALUE_TEXT)
        return repeat_text(machine, value.text, times);
    int64_t count = multiply_or_max(value.list->count, times);
    ValueList *list = list_new(machine, value.list->kind, count);
    while (list->count < count && !machine->error)
        list_extend(machine, list, value.list);
    return list_value(machine, list);
}
