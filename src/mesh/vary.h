/* Makes points from other points, by changing some of their values. */
#pragma once

#include "mesh/mesh.h"

/* Returns the point with `changes`, each NAME=VALUE, and with its derived values computed again.
 * The values need not be in the mesh, but the point must pass the rules. */
Point *mesh_vary(const Mesh *mesh, const Point *point, const char *const *changes, GError **error);

/* Returns the first value that the spec gives a parameter, or VALUE_MISSING. */
Value mesh_first_value(const Mesh *mesh, const char *name);
/* Returns the values that the spec gives a parameter, in rising order. */
GArray *mesh_sorted_values(const Mesh *mesh, const char *name);
/* Returns the values that are one step from `value`: the next lower and higher number, and all that
 * are not numbers. */
GArray *mesh_neighbour_values(const Mesh *mesh, const char *name, Value value);
