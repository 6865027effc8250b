/* All that is settled and checked before anything is built. It does not change afterwards. */
#pragma once

#include "device/device.h"
#include "engine/options.h"
#include "mesh/mesh.h"
#include "toolchain/pins.h"
#include "toolchain/recipe.h"

typedef struct Plan {
    const Spec *spec;
    const RunOptions *options;
    Mesh *mesh;
    Split *split;
    Point *names; /* has every parameter of the mesh, each with a value that it may take */

    char *source; /* absolute; NULL if the spec has no file */
    GStrv depends;
    GStrv sources; /* what is known to matter before compiling: those, and the run command's scripts
                    */
    char *cache;
    Digests *digests;
    Pins *pins;
    Recipe *recipe; /* NULL if nothing is built */
    int build_jobs;
    double build_timeout;

    const struct Sampler *sampler;
    GArray *devices; /* of Device: a slot each */
    char *output_dir;
    double timeout;
} Plan;

/* `spec` and `options` must outlive the plan. Nothing is written. */
Plan *plan_new(const Spec *spec, const RunOptions *options, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

static inline const Device *plan_device(const Plan *plan, int slot)
{
    return &g_array_index(plan->devices, Device, slot);
}

/* Walks the mesh for a moment, so that its errors show before anything is built. `*total` is the
 * number of points, or -1 if the moment was too short. An empty mesh is an error. */
bool plan_survey(const Plan *plan, int64_t *total, GError **error);

/* The folder that the point at `position` writes to, below `root`. */
char *plan_point_dir(const char *root, int64_t position);

/* The commands for a point, as a shell would need them typed. Points with equal build commands
 * share a build; it is NULL if nothing is built. */
char *plan_show_build(const Plan *plan, const Point *point);
char *plan_show_run(const Plan *plan, const Point *point, int64_t position);
