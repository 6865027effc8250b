/* Describes a new run for the history: what it measures, and the circumstances that it runs in. */
#pragma once

#include "plan/plan.h"
#include "results/run.h"

/* `args` is the command line after `kbench run`. */
Run *run_metadata_new(const Plan *plan, const char *const *args);
/* Describes a run that measures the builds of `original` again. It names the commit, the compiler
 * and the flags of the original, and today's machine. */
Run *run_metadata_new_rerun(const Plan *plan, const Run *original);

/* Fails if results that are made `now` could not be ranked with those of `earlier`. */
bool run_metadata_check_same(const Run *earlier, const Run *now, GError **error);
/* Returns a fact that is a whole number, or 0 if the run lacks it. */
uint64_t run_metadata_number(const Run *run, const char *name);
