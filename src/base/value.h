/* The value of a parameter or an expression, with Python's meaning. It is copied freely and never
 * freed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    VALUE_MISSING, /* the point lacks the name; not Python's None */
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_TEXT,
    VALUE_LIST, /* only while an expression is evaluated */
} ValueType;

typedef struct {
    ValueType type;
    union {
        int64_t i; /* a bool is 0 or 1 */
        double f;
        const char *text; /* interned, except while an expression is evaluated */
        const struct ValueList *list;
    };
} Value;

static inline Value value_missing(void)
{
    return (Value){.type = VALUE_MISSING};
}

static inline Value value_none(void)
{
    return (Value){.type = VALUE_NONE};
}

static inline Value value_bool(bool b)
{
    return (Value){.type = VALUE_BOOL, .i = b};
}

static inline Value value_int(int64_t i)
{
    return (Value){.type = VALUE_INT, .i = i};
}

static inline Value value_float(double f)
{
    return (Value){.type = VALUE_FLOAT, .f = f};
}

/* Interns `text`. */
Value value_text(const char *text);

/* Booleans count as numbers, as in Python. */
static inline bool value_is_number(Value value)
{
    return value.type >= VALUE_BOOL && value.type <= VALUE_FLOAT;
}

/* The value must be a number. */
static inline double value_as_double(Value value)
{
    return value.type == VALUE_FLOAT ? value.f : (double)value.i;
}

/* Reads a cell of a table or of a point's label: True, False, None, a number, or else text.
 * Digits that would print otherwise (010, or more than 64 bits hold) stay text. */
Value value_from_cell(const char *cell);

/* Prints as Python's str() does: True, 1e-06. */
void value_append(GString *out, Value value);
char *value_to_string(Value value);

/* Compares as Python's == does, so 1, 1.0 and True are equal, except that NaN equals itself. */
bool value_equal(Value a, Value b);
/* Equal values have equal hashes. The history stores them, so they must never change. */
uint64_t value_hash(Value value);
/* Gives a total order for sorting: numbers, then text, then None, then missing. Digits within text
 * are compared as numbers. */
int value_compare(Value a, Value b);
/* This is value_compare for qsort and bsearch. */
int value_compare_at(const void *a, const void *b);
