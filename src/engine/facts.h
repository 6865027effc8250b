/* Describes a new run for the history: what it is, and the circumstances that it runs in. */
#pragma once

#include "engine/plan.h"
#include "results/run.h"

/* `args` is the command line after `kbench run`. */
Run *facts_describe_run(const Plan *plan, const char *const *args);

/* Fails if results made `now` could not be ranked with those of `earlier`. */
bool facts_check_same(const Run *earlier, const Run *now, GError **error);

/* A fact that is a whole number; 0 if the run lacks it. */
uint64_t facts_number(const Run *run, const char *name);
