#include "base/value.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"

Value value_text(const char *text)
{
    return (Value){.type = VALUE_TEXT, .text = text_intern(text)};
}

static Value value_from_digits(const char *cell, const char *digits)
{
    errno = 0;
    int64_t i = g_ascii_strtoll(cell, NULL, 10);
    bool padded = digits[0] == '0' && digits[1];
    return errno || padded ? value_text(cell) : value_int(i);
}

Value value_from_cell(const char *cell)
{
    const char *digits = cell + (*cell == '-');
    if (*digits && !digits[strspn(digits, "0123456789")])
        return value_from_digits(cell, digits);
    double f;
    if (strpbrk(cell, "0123456789") && number_parse(cell, &f))
        return value_float(f);
    if (g_str_equal(cell, "True") || g_str_equal(cell, "False"))
        return value_bool(*cell == 'T');
    return g_str_equal(cell, "None") ? value_none() : value_text(cell);
}

void value_append(GString *out, Value value)
{
    switch (value.type) {
    case VALUE_NONE:
        g_string_append(out, "None");
        break;
    case VALUE_BOOL:
        g_string_append(out, value.i ? "True" : "False");
        break;
    case VALUE_INT:
        number_append_int(out, value.i);
        break;
    case VALUE_FLOAT:
        number_append(out, value.f);
        break;
    case VALUE_TEXT:
        g_string_append(out, value.text);
        break;
    case VALUE_MISSING:
    case VALUE_LIST:
        break;
    }
}

char *value_to_string(Value value)
{
    GString *out = g_string_new(NULL);
    value_append(out, value);
    return g_string_free(out, false);
}

/* A float that is a whole number becomes that integer, so that equal numbers look alike. */
static Value canonical_number(Value value)
{
    if (value.type != VALUE_FLOAT)
        return value_int(value.i);
    if (value.f >= -0x1p63 && value.f < 0x1p63 && value.f == floor(value.f))
        return value_int((int64_t)value.f);
    return isnan(value.f) ? value_float(NAN) : value;
}

static int compare_numbers(Value a, Value b)
{
    a = canonical_number(a);
    b = canonical_number(b);
    if (a.type == VALUE_INT && b.type == VALUE_INT)
        return (a.i > b.i) - (a.i < b.i);
    long double x = a.type == VALUE_INT ? (long double)a.i : a.f;
    long double y = b.type == VALUE_INT ? (long double)b.i : b.f;
    if (isnan(x) || isnan(y))
        return !!isnan(x) - !!isnan(y);
    return (x > y) - (x < y);
}

bool value_equal(Value a, Value b)
{
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(a, b) == 0;
    if (a.type != b.type)
        return false;
    return a.type != VALUE_TEXT || a.text == b.text || g_str_equal(a.text, b.text);
}

uint64_t value_hash(Value value)
{
    if (value.type == VALUE_TEXT)
        return hash_text(value.text);
    if (!value_is_number(value))
        return hash_mix(value.type == VALUE_NONE, 0);
    value = canonical_number(value);
    return hash_mix(value.type == VALUE_INT ? 2 : 3, (uint64_t)value.i);
}

static int sort_class(Value value)
{
    if (value_is_number(value))
        return 0;
    if (value.type == VALUE_TEXT)
        return 1;
    return value.type == VALUE_NONE ? 2 : 3;
}

int value_compare(Value a, Value b)
{
    int by_class = sort_class(a) - sort_class(b);
    if (by_class)
        return by_class;
    if (value_is_number(a))
        return compare_numbers(a, b);
    return a.type == VALUE_TEXT ? strverscmp(a.text, b.text) : 0;
}

int value_compare_at(const void *a, const void *b)
{
    return value_compare(*(const Value *)a, *(const Value *)b);
}
