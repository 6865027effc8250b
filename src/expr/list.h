/* What a VALUE_LIST points to, and Python's operations on sequences, text among them. */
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

/* `list`, unless there has been an error. */
static inline Value list_value(const ExprContext *context, const ValueList *list)
{
    return context->error ? value_missing() : (Value){.type = VALUE_LIST, .list = list};
}

/* Python's name for the type. */
const char *list_type_name(Value value);

/* These set the context's error where they fail, and then add nothing. */
ValueList *list_new(ExprContext *context, ListKind kind, int64_t capacity);
void list_append(ExprContext *context, ValueList *list, Value item);
void list_extend(ExprContext *context, ValueList *list, const ValueList *more);

Value list_range(ExprContext *context, int64_t start, int64_t stop, int64_t step);
Value list_pair(ExprContext *context, Value first, Value second);

/* What a loop over `value` sees; nothing after an error. */
const ValueList *list_iterate(ExprContext *context, Value value);
/* The same, with a step for each item paid in advance. */
const ValueList *list_consume(ExprContext *context, Value value);

Value list_length(ExprContext *context, Value value);
Value list_index(ExprContext *context, Value value, Value index);
/* `bounds` are start, stop and step, with None for those left out. */
Value list_slice(ExprContext *context, Value value, const Value bounds[static 3]);

/* Text, a list or a tuple: what + joins and * repeats. */
bool list_can_join(Value value);
/* Both are of one type. */
Value list_join(ExprContext *context, Value a, Value b);
Value list_repeat(ExprContext *context, Value value, int64_t times);
