/* Compares one output with what the reference gave.
 *
 * Before a launch, each `out` array is filled with poison, so that an element that the kernel never
 * writes cannot pass by chance. For floats the poison is a NaN with a payload of our own. For
 * integers it differs from one input set to the next. The reference runs on poisoned arrays too,
 * which shows the elements that it leaves alone, and the kernel must leave those alone as well. */
#pragma once

#include "worker/buffers.h"
#include "worker/inputs.h"

/* Returns the poison, repeated to eight bytes. */
uint64_t verify_poison(Dtype type, InputSet set);

/* What the reference left in an output. */
typedef struct {
    bool is_written;                        /* some element is not poison */
    size_t not_numbers, not_finite, finite; /* the poisoned elements are none of these */
    double least, most;                     /* of the finite ones */
} Survey;

Survey verify_survey(const LaunchArg *arg, const void *elements, uint64_t poison);

/* An element passes if it is within atol + rtol * |expected|. */
typedef struct {
    Image *elements; /* NULL if the array is not compared */
    Image *atols;    /* a float for each block of DTYPE_BLOCK elements */
    double rtol;
    double outliers;   /* the share of the elements that may be finite and further off */
    double off_by_one; /* the share of the integers that may be one step off, rounded up */
    uint64_t poison;
    bool is_lenient; /* anything passes where the reference overflowed or gave no number */
} Expected;

/* Returns NULL if `got` is right, and else one line that says what is wrong. It raises `max_error`
 * to the largest difference between finite elements. */
char *verify_compare(const LaunchArg *arg, const Expected *expected, const void *got,
                     double *max_error);

/* Says how an input differs from what it was. */
char *verify_describe_change(const LaunchArg *arg, const void *before, const void *now);
