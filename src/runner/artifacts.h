/* Collects the spec's `artifacts`. These are files that an execution leaves behind, and they are
 * copied to a folder where no later execution writes. */
#pragma once

#include "runner/command_line.h"

/* Refuses unknown placeholders. */
bool artifacts_check(const Plan *plan, GError **error);

/* Returns the time in ns on the coarse clock that stamps files. */
int64_t artifacts_clock(void);
/* Copies the matching files that were written from `since` on, or by the build, and lists the
 * copies in the attempt. A failure is added to the attempt's standard error, and does not
 * change its status. */
void artifacts_collect(const Plan *plan, const SampleRequest *request,
                       const BenchmarkCommand *command, int64_t since, Attempt *attempt);
