/* The spec's `artifacts`: files that an execution leaves, copied to where no later one writes. */
#pragma once

#include "runner/command_line.h"

/* Refuses unknown placeholders. */
bool artifacts_check(const Plan *plan, GError **error);

/* Now, in ns, on the coarse clock that stamps files. */
int64_t artifacts_clock(void);
/* Copies the matching files that were written from `since` on, or by the build, and lists the
 * copies in the attempt. What goes wrong is told in its standard error, and leaves its status
 * alone. */
void artifacts_keep(const Plan *plan, const SampleRequest *request, const Invocation *invocation,
                    int64_t since, Attempt *attempt);
