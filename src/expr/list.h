/* The lists that a VALUE_LIST points to, and Python's operations on sequences, including text. */
#pragma once

#include "expr/context.h"

typedef enum {
    LIST_LIST,
    LIST_TUPLE,
    LIST_RANGE,     /* has no `items` */
    LIST_ARRAY,     /* from np.arange */
    LIST_GENERATOR, /* already run */
    LIST_SET,       /* only to the right of `in` */
    LIST_OBJECT,    /* no sequence: a function, a type or a module, of which we know the name */
} ListKind;

typedef struct ValueList {
    ListKind kind;
    int64_t count;
    union {
        struct {
            Value *items;
            int64_t capacity;
        };
        struct {
            int64_t start, step;
        };
        struct {
            const char *name;
            const struct Function *function; /* NULL unless we can call it */
        };
    };
} ValueList;

static inline bool is_list(Value value, ListKind kind)
{
    return value.type == VALUE_LIST && value.list->kind == kind;
}

static inline bool is_integer(Value value)
{
    return value.type == VALUE_INT || value.type == VALUE_BOOL;
}

static inline Value list_item(const ValueList *list, int64_t index)
{
    if (list->kind != LIST_RANGE)
        return list->items[index];
    return value_int((int64_t)((uint64_t)list->start + (uint64_t)index * (uint64_t)list->step));
}

/* Returns `list` as a Value, or VALUE_MISSING after an error. */
static inline Value list_value(const ExprContext *context, const ValueList *list)
{
    return context->error ? value_missing() : (Value){.type = VALUE_LIST, .list = list};
}

/* Returns Python's name for the type of a value. */
const char *list_type_name(Value value);

/* If these fail, they set the context's error and add nothing. */
ValueList *list_new(ExprContext *context, ListKind kind, int64_t capacity);
void list_append(ExprContext *context, ValueList *list, Value item);
void list_extend(ExprContext *context, ValueList *list, const ValueList *more);

Value list_range(ExprContext *context, int64_t start, int64_t stop, int64_t step);
Value list_pair(ExprContext *context, Value first, Value second);

/* Returns the items that a loop over `value` sees. After an error there are none. */
const ValueList *list_iterate(ExprContext *context, Value value);
/* Works like list_iterate, and charges a step for each item in advance. */
const ValueList *list_consume(ExprContext *context, Value value);

Value list_length(ExprContext *context, Value value);
Value list_index(ExprContext *context, Value value, Value index);
/* `bounds` are start, stop and step, with None for those left out. */
Value list_slice(ExprContext *context, Value value, const Value bounds[static 3]);

/* Returns whether + joins and * repeats this value, which holds for text, lists and tuples. */
bool list_can_join(Value value);
/* `a` and `b` must have the same type. */
Value list_join(ExprContext *context, Value a, Value b);
Value list_repeat(ExprContext *context, Value value, int64_t times);
