/* The counts of kbench mesh. */
#pragma once

#include "mesh/mesh.h"
#include "report/table_writer.h"

/* Counts to the end, with progress on a terminal. An interrupt is an error that says how far
 * it came, so `error` must not be NULL. */
bool explain_finish_count(MeshCount *count, GError **error);
/* --explain. `count` is by rule, and finished. */
void explain_print(FILE *out, Format format, const Mesh *mesh, const Split *split,
                   const MeshCount *count);
