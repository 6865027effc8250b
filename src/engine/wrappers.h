/* What the command line puts around a benchmark's command:
 * PREFIX [mpirun -np N] [profiler] COMMAND SUFFIX [the profiler's arguments for the benchmark] */
#pragma once

#include "engine/sampler.h"

void wrappers_add_before(GPtrArray *words, const Plan *plan, const Trial *trial);
void wrappers_add_after(GPtrArray *words, const Plan *plan);

/* Refuses a wrapper that is not installed. */
bool wrappers_check(const Plan *plan, GError **error);
