/* The words that options put before a command: PREFIX [mpirun -np N] [profiler] */
#pragma once

#include "runner/runner.h"

void wrappers_add(GPtrArray *words, const Plan *plan, const SampleRequest *request);
/* Returns the path of a profiler's report, without the ending that the profiler gives it. */
char *wrappers_report_path(const Plan *plan, const SampleRequest *request);
/* Refuses a wrapper that is not installed. */
bool wrappers_check(const Plan *plan, GError **error);
