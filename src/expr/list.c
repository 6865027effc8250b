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

static bool reserve(ExprContext *context, ValueList *list, int64_t more)
{
    if (more <= list->capacity - list->count)
        return true;
    size_t capacity = (size_t)list->count + (size_t)MAX(more, list->count);
    if (!context_has_room(context, capacity, sizeof(Value)))
        return false;
    Value *items = context_alloc(context, capacity * sizeof(Value));
    if (list->count)
        memcpy(items, list->items, (size_t)list->count * sizeof(Value));
    list->items = items;
    list->capacity = (int64_t)capacity;
    return true;
}

ValueList *list_new(ExprContext *context, ListKind kind, int64_t capacity)
{
    ValueList *list = context_alloc(context, sizeof *list);
    *list = (ValueList){.kind = kind};
    reserve(context, list, capacity);
    return list;
}

void list_append(ExprContext *context, ValueList *list, Value item)
{
    if (reserve(context, list, 1))
        list->items[list->count++] = item;
}

void list_extend(ExprContext *context, ValueList *list, const ValueList *more)
{
    if (reserve(context, list, more->count))
        for (int64_t i = 0; i < more->count; i++)
            list->items[list->count++] = list_item(more, i);
}

static __int128 count_steps(__int128 start, __int128 stop, __int128 step)
{
    __int128 span = step > 0 ? stop - start : start - stop;
    return span > 0 ? (span - 1) / (step > 0 ? step : -step) + 1 : 0;
}

static Value range_new(ExprContext *context, int64_t start, __int128 step, __int128 count)
{
    if (count > INT64_MAX || step != (int64_t)step)
        return context_overflow(context);
    ValueList *range = list_new(context, LIST_RANGE, 0);
    range->start = start;
    range->step = (int64_t)step;
    range->count = (int64_t)count;
    return list_value(context, range);
}

Value list_range(ExprContext *context, int64_t start, int64_t stop, int64_t step)
{
    if (step == 0)
        return context_raise(context, "the step of a range must not be zero");
    return range_new(context, start, step, count_steps(start, stop, step));
}

Value list_pair(ExprContext *context, Value first, Value second)
{
    ValueList *pair = list_new(context, LIST_TUPLE, 2);
    list_append(context, pair, first);
    list_append(context, pair, second);
    return list_value(context, pair);
}

static const ValueList *split_characters(ExprContext *context, const char *text)
{
    ValueList *list = list_new(context, LIST_LIST, (int64_t)strlen(text));
    while (*text && !context->error) {
        const char *next = g_utf8_find_next_char(text, NULL);
        list_append(context, list, context_text(context, text, (size_t)(next - text)));
        text = next;
    }
    return context->error ? &nothing : list;
}

const ValueList *list_iterate(ExprContext *context, Value value)
{
    if (value.type == VALUE_TEXT)
        return split_characters(context, value.text);
    if (value.type == VALUE_LIST && value.list->kind != LIST_OBJECT)
        return value.list;
    context_raise(context, "cannot loop over %s", list_type_name(value));
    return &nothing;
}

const ValueList *list_consume(ExprContext *context, Value value)
{
    const ValueList *list = list_iterate(context, value);
    return context_spend(context, list->count) ? list : &nothing;
}

/* Works like list_iterate, but only for what has a length and can be indexed. */
static const ValueList *as_sequence(ExprContext *context, Value value)
{
    if (value.type == VALUE_TEXT || (value.type == VALUE_LIST && value.list->kind <= LIST_ARRAY))
        return list_iterate(context, value);
    context_raise(context, "%s is not a sequence", list_type_name(value));
    return &nothing;
}

Value list_length(ExprContext *context, Value value)
{
    int64_t count = value.type == VALUE_TEXT
                        ? g_utf8_strlen(value.text, (gssize)context_strlen(context, value.text))
                        : as_sequence(context, value)->count;
    return context->error ? value_missing() : value_int(count);
}

Value list_index(ExprContext *context, Value value, Value index)
{
    const ValueList *list = as_sequence(context, value);
    if (list->kind == LIST_ARRAY && index.type != VALUE_INT)
        return context_refuse(context, "indexing an array by %s is not supported",
                              list_type_name(index));
    if (!is_integer(index))
        return context_raise(context, "an index must be an integer, not %s", list_type_name(index));
    if (index.i < -list->count || index.i >= list->count)
        return context_raise(context, "index %" G_GINT64_FORMAT " is out of range", index.i);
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

static Value join_characters(ExprContext *context, const ValueList *characters)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t i = 0; i < characters->count; i++)
        g_string_append(text, characters->items[i].text);
    return context_text(context, text->str, text->len);
}

Value list_slice(ExprContext *context, Value value, const Value bounds[static 3])
{
    const ValueList *list = as_sequence(context, value);
    for (int i = 0; i < 3; i++)
        if (bounds[i].type != VALUE_NONE && !is_integer(bounds[i]))
            return context_raise(context, "a slice takes integers, not %s",
                                 list_type_name(bounds[i]));
    int64_t step = bounds[2].type == VALUE_NONE ? 1 : bounds[2].i;
    if (step == 0)
        return context_raise(context, "the step of a slice must not be zero");
    int64_t start = slice_bound(bounds[0], list->count, step, true);
    int64_t stop = slice_bound(bounds[1], list->count, step, false);
    int64_t count = (int64_t)count_steps(start, stop, step);
    if (list->kind == LIST_RANGE)
        return range_new(context, list_item(list, start).i, (__int128)list->step * step, count);

    ValueList *part = list_new(context, list->kind, count);
    for (int64_t i = 0; i < count && !context->error; i++)
        list_append(context, part, list->items[start + i * step]);
    return value.type == VALUE_TEXT ? join_characters(context, part) : list_value(context, part);
}

bool list_can_join(Value value)
{
    return value.type == VALUE_TEXT || is_list(value, LIST_LIST) || is_list(value, LIST_TUPLE);
}

Value list_join(ExprContext *context, Value a, Value b)
{
    if (a.type == VALUE_TEXT) {
        g_autofree char *text = g_strconcat(a.text, b.text, NULL);
        return context_text(context, text, strlen(text));
    }
    ValueList *list = list_new(context, a.list->kind, a.list->count + b.list->count);
    list_extend(context, list, a.list);
    list_extend(context, list, b.list);
    return list_value(context, list);
}

static int64_t multiply_or_max(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static Value repeat_text(ExprContext *context, const char *text, int64_t times)
{
    size_t size = (size_t)multiply_or_max((int64_t)context_strlen(context, text), times);
    if (!context_text_fits(context, size) || !context_spend(context, size ? times : 0))
        return value_missing();
    g_autoptr(GString) out = g_string_sized_new(size);
    while (out->len < size)
        g_string_append(out, text);
    return context_text(context, out->str, out->len);
}

Value list_repeat(ExprContext *context, Value value, int64_t times)
{
    times = MAX(times, 0);
    if (value.type == VALUE_TEXT)
        return repeat_text(context, value.text, times);
    int64_t count = multiply_or_max(value.list->count, times);
    ValueList *list = list_new(context, value.list->kind, count);
    while (list->count < count && !context->error)
        list_extend(context, list, value.list);
    return list_value(context, list);
}
