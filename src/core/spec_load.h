/* Loads a spec for a command, with the history at hand for a `pool` that names a run. */
#pragma once

#include "core/options.h"

/* The specs are the operands. `history` is its path, or NULL for that of --db. `kept_files` is as
 * in SpecRequest. */
Spec *spec_load_for_command(const Options *options, const char *history, GPtrArray *kept_files,
                            GError **error);
