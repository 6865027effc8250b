/* These checks walk the mesh to find its errors before anything is built. */
#pragma once

#include "plan/plan.h"

/* Walks the mesh for a moment. `*total` gets the number of points, or -1 if the walk did not reach
 * the end. An empty mesh is an error. */
bool preflight_mesh(const Plan *plan, int64_t *total, GError **error);
/* Returns the problems that a search works on, as Points. A search needs all of a problem's
 * configs, so --partition deals out whole problems, and fails if there are fewer of them than
 * parts. */
GPtrArray *preflight_list_problems(const Plan *plan, GError **error);
/* Adds a warning to the plan if a grid of its mesh has over a million points. */
void preflight_warn_of_size(const Plan *plan);
/* For --run-only, this refuses a point whose build is not in the cache. */
bool preflight_prebuilt(const Plan *plan, GError **error);
