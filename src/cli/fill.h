/* `kbench best --fill`. */
#pragma once

#include "core/options.h"
#include "db/history.h"

/* Measures those of `gaps` (Point *) that the run's spec allows, and adds them to that run, which
 * must be done. Returns as a Command's `run` does. */
int fill_run(History *history, const Run *run, const GPtrArray *gaps, GError **error);
