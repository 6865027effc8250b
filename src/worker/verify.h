/* Judges a kernel's output by its reference's. */
#pragma once

#include "worker/protocol.h"

/* What a reference has left in one array. */
typedef struct {
    void *elements;
    double typical; /* the size of its numbers, which scales the default atol */
} Expected;

/* Fills an `out` array before a launch. Given what is `expected` (else NULL), no element that the
 * reference wrote can pass unless the kernel writes it too. */
void verify_poison(const LaunchArg *arg, const void *expected, void *array);

/* Sets `typical`. Fails if the reference has left nothing to compare with. */
bool verify_prepare(const LaunchArg *arg, Expected *expected, GError **error);

/* NULL if `got` is right, and else one line on what is wrong. `before` is what the array held
 * before the launch. */
char *verify_compare(const Launch *launch, const LaunchArg *arg, const Expected *expected,
                     const void *before, const void *got);
