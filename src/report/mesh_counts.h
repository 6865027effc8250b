/* The report of `kbench mesh --explain`: how many points, problems and builds a mesh has, and how
 * many points each rule removes. */
#pragma once

#include "mesh/mesh.h"
#include "report/table_writer.h"

/* `count` must have been made by rule, and be finished. */
void mesh_counts_print(FILE *out, Format format, const Mesh *mesh, const Split *split,
                       const MeshCount *count);
