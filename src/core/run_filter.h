/* The filter of `kbench runs`. */
#pragma once

#include "core/options.h"
#include "db/history.h"

/* Keeps those of `runs` that match the terms on a run's own fields (state=done), and that hold a
 * point which matches the others. A filter is refused only if it fits no run. */
bool run_filter_apply(History *history, GPtrArray *runs, const Options *options, GError **error);
