/* Writes a mesh as a spec of its own, with a group for each point. */
#pragma once

#include <stdio.h>

#include "mesh/mesh.h"

/* The new spec has the same points, split and commands. Nothing is written after a failure. */
bool mesh_export(FILE *out, const Mesh *mesh, const Split *split, GError **error);
