/* Loads the spec of a run, with the history at hand for a `pool` that names another run. */
#pragma once

#include "plan/run_config.h"

/* `history` is a path, or NULL for the default. `kept_files` is as in a SpecRequest. */
Spec *spec_load_for_run(const RunConfig *config, const char *history, GPtrArray *kept_files,
                        GError **error);
