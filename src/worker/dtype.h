/* Arrays of any element type, in the host's memory. */
#pragma once

#include "base/dtype.h"
#include "base/value.h"

double dtype_array_get(Dtype type, const void *array, size_t index);
/* An integer's bits, with its sign extended if it has one. */
uint64_t dtype_array_get_bits(Dtype type, const void *array, size_t index);
/* Keeps as many of the low bits as the type has. */
void dtype_array_set_bits(Dtype type, void *array, size_t index, uint64_t bits);

/* Floats are rounded to nearest, and hold any number. */
bool dtype_array_can_hold(Dtype type, Value value);
/* `value` must be one that the type can hold. */
void dtype_array_set(Dtype type, void *array, size_t index, Value value);

/* Floats are 0.25 to 1 in size, so that no term of a sum is too small to miss, and one in four
 * is negative, so that signs matter but sums do not cancel. Bytes take every value. Wider
 * integers are 1 to 127, which are safe to add up and to divide by. */
void dtype_array_randomize(Dtype type, void *array, size_t count, uint64_t seed);

/* With the digits that tell it from its neighbours. */
char *dtype_array_format(Dtype type, const void *array, size_t index);
