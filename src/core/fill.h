/* `kbench best --fill`: measures the leading configs on the problems where they were not tried. */
#pragma once

#include "db/history.h"
#include "engine/events.h"

/* Measures those of `gaps` (of Point) that the run's spec allows, and adds them to that run, which
 * must be done. Returns the exit status; if `error` is set, its status counts instead. */
int fill_run(History *history, const Run *run, const GPtrArray *gaps, const Listener *listener,
             GError **error);
