/* Kernel compilers that stay between builds, where they are slow to start. Each forks for a build,
 * so no build sees what another has left behind. */
#pragma once

#include "base/child.h"

/* The idle ones. Threads may share it. */
typedef struct Standby Standby;

Standby *standby_new(void);
/* Ends them. */
void standby_free(Standby *standby);

/* As child_run, for the command of a kernel's compiler (device/helpers.h). Only the request's
 * words, timeout and cancel count, and all output is in `out`. */
Child *standby_run(Standby *standby, const ChildRequest *request);
