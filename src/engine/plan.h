/* All that is settled and checked before anything is built. It does not change afterwards. */
#pragma once

#include "engine/options.h"
#include "mesh/mesh.h"

typedef struct Plan Plan;

/* `spec` and `options` must outlive the plan. Nothing is written. */
Plan *plan_new(const Spec *spec, const RunOptions *options, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The commands for a point, as a shell would need them typed. Points with equal build commands
 * share a build; it is NULL if nothing is built. */
char *plan_show_build(const Plan *plan, const Point *point);
char *plan_show_run(const Plan *plan, const Point *point, int64_t position);
