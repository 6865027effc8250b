/* Walks over the mesh that find its errors before anything is built. */
#pragma once

#include "plan/plan.h"

/* Walks for a moment. `*total` is the number of points, or -1 if the moment was too short. An
 * empty mesh is an error. */
bool preflight_mesh(const Plan *plan, int64_t *total, GError **error);
/* Returns the problems that a search works on, as Points. A search needs all of a problem's
 * configs, so --partition deals out whole problems, and fails if there are fewer of them than
 * parts. */
GPtrArray *preflight_list_problems(const Plan *plan, GError **error);
/* Adds a warning to the plan if a grid of its mesh has over a million points. */
void preflight_warn_of_size(const Plan *plan);
/* For --run-only: refuses a point whose build the cache lacks. */
bool preflight_prebuilt(const Plan *plan, GError **error);
