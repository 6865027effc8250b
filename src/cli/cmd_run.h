/* `kbench resume` starts its run in the same way as `kbench run`. */
#pragma once

#include "core/run.h"

/* Runs in the foreground, or with --detach in the background. It fills in the request's listener
 * and callbacks, and returns as a Command's `run` does. */
int cmd_run_start(const Options *options, RunRequest request, GError **error);
