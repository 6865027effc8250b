/* Checks a kernel's outputs against its reference's.
 *
 * Before a launch, each `out` array is filled with poison, so that an element that the kernel never
 * writes cannot pass by chance. For floats the poison is a NaN with a payload of our own. For
 * integers it is the expected value with its top bit flipped. The reference runs on poisoned arrays
 * too, which shows the elements that it leaves alone, and the kernel must leave those alone as
 * well.
 *
 * An element passes if it is within atol + rtol * |expected|. The default rtol depends on the type,
 * and is zero for integers. The default atol is rtol times the typical magnitude of the expected
 * array, so that a sum that cancels to almost zero is not held to an impossible precision. */
#pragma once

#include "worker/protocol.h"

/* The expected contents of one array, as the reference left them. */
typedef struct {
    void *elements;
    double typical; /* the magnitude of its numbers, which scales the default atol */
} Expected;

/* Fills an `out` array with poison. `expected` is NULL before the reference has run. Once it is
 * given, no element that the reference wrote can pass unless the kernel writes it too. */
void verify_poison(const LaunchArg *arg, const void *expected, void *array);

/* Sets `typical`. It fails if the reference has written nothing to compare with. */
bool verify_prepare(const LaunchArg *arg, Expected *expected, GError **error);

/* Returns NULL if `got` is right, and else one line that says what is wrong. `before` is what the
 * array held before the launch. */
char *verify_compare(const Launch *launch, const LaunchArg *arg, const Expected *expected,
                     const void *before, const void *got);
