/* Writes a mesh as a spec of its own, with a group for each point. */
#pragma once

#include <stdio.h>

#include "mesh/mesh.h"

/* The spec has the same points, split and commands. Nothing is written if it fails. */
bool export_mesh(FILE *out, const Mesh *mesh, const Split *split, GError **error);
