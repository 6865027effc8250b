/* Decides whether a comparison passes `diff --check`. What cannot be judged does not pass. */
#pragma once

#include "analysis/compare.h"

/* Checks the names given to --allow. `allowed` may be NULL, or hold "removed" (points of the
 * base may be missing) and "device" (the models may differ). Any other name is an error. */
bool gate_knows(GStrv allowed, GError **error);

/* Fails with EXIT_REGRESSION if a point got worse, or EXIT_INPUT if the runs cannot be judged. */
bool gate_check(const Comparison *comparison, GStrv allowed, GError **error);
