/* The `pool` key: candidates from a table, in place of the configs of a file's groups. */
#pragma once

#include "spec/reader.h"

KeyReader pool_read;

/* Rewrites the groups of a block that has a pool. `table` is its CSV text. Call it once the
 * shapes and the overrides are read, and before the overrides are applied. */
bool pool_apply(Spec *spec, Block *block, const SpecFile *table, const PoolHost *host,
                GError **error);
