/* `kbench diff --rerun`. */
#pragma once

#include "core/options.h"

/* Measures what `options` would compare again, as two new runs, and then calls `diff` with the
 * options that compare those. Returns as a Command's `run` does. */
int remeasure(const Options *options, int (*diff)(const Options *options, GError **error),
              GError **error);
