/* Finds the point that a spec's `baseline` stands for in each problem. */
#pragma once

#include "mesh/mesh.h"

/* Fails unless the baseline, if there is one, names only parameters of the config. */
bool mesh_check_baseline(const Mesh *mesh, const Split *split, GError **error);

/* Returns the first point of the problem that has the baseline's values. If none has, it is the
 * first that passes the rules once it is given them. `problem` is any point of the problem. `mesh`
 * must have no filters. Returns NULL, and says why, if the rules allow no such point. */
Point *mesh_find_baseline(const Mesh *mesh, const Split *split, const Point *problem,
                          GError **error);
