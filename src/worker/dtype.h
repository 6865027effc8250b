/* Reads and writes host arrays of any element type. */
#pragma once

#include "base/dtype.h"
#include "base/value.h"

typedef struct {
    int fraction;       /* its bits after the point */
    int least_exponent; /* of a normal number */
    double largest;
} FloatFormat;

FloatFormat dtype_float_format(Dtype type);

enum { DTYPE_BLOCK = 64 };

/* These convert up to DTYPE_BLOCK elements from index `first`, and are quick for a whole block.
 * The first returns DTYPE_BLOCK numbers, with zeros after `count`, either in `room` or in place.
 * The second takes finite numbers and a float type. */
const float *dtype_array_decode(Dtype type, const void *array, size_t first, size_t count,
                                float *room);
void dtype_array_encode(Dtype type, void *array, size_t first, size_t count, const float *numbers);

double dtype_array_get(Dtype type, const void *array, size_t index);
/* Returns an element's bits. Those of a signed integer are sign-extended. */
uint64_t dtype_array_get_bits(Dtype type, const void *array, size_t index);
/* Keeps as many of the low bits as the type has. */
void dtype_array_set_bits(Dtype type, void *array, size_t index, uint64_t bits);

/* A float type holds any number, since numbers are rounded to the nearest. */
bool dtype_array_can_hold(Dtype type, Value value);
/* `value` must be one that the type can hold. */
void dtype_array_set(Dtype type, void *array, size_t index, Value value);

/* Formats an element with enough digits to tell it from the neighbouring values of its type. */
char *dtype_array_format(Dtype type, const void *array, size_t index);
