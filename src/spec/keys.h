/* The top-level keys of a spec. */
#pragma once

#include "spec/reader.h"

/* Reads the keys of a spec file. `earlier` holds the root Node of each spec before it, with
 * which it must agree. Of a shapes file, for which it is NULL, only the block is read. */
bool keys_read(SpecReader reader, const Node *root, const GPtrArray *earlier, GError **error);
