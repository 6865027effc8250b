/* Decides whether a comparison passes `diff --check`. What cannot be judged does not pass. */
#pragma once

#include "analysis/compare.h"

/* Checks the names given to --allow. `allowed` may be NULL, or hold "removed" (points of the
 * base may be missing), "device" (the models may differ) and "unsure" (what is undecided passes).
 * Any other name is an error. */
bool gate_knows(GStrv allowed, GError **error);

/* Fails with EXIT_REGRESSION if anything is shown to be worse, with EXIT_UNDECIDED if too little is
 * shown either way, and with EXIT_INPUT if the runs cannot be judged. */
bool gate_check(const Comparison *comparison, GStrv allowed, GError **error);

/* Whether the stored samples leave no doubt that the point is within the threshold. */
bool gate_is_clear(const Comparison *comparison, const Pair *pair);
/* Whether more samples could change what gate_check says. */
bool gate_wants_samples(const Comparison *comparison, GStrv allowed);
