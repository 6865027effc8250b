/* A plan is all that can be worked out and checked before anything is built: the mesh, the sources,
 * the compile commands and the devices. It never changes afterwards, so every thread may read it.
 */
#pragma once

#include "build/cache.h"
#include "build/compile_command.h"
#include "build/run_inputs.h"
#include "device/device.h"
#include "mesh/mesh.h"
#include "plan/strategy.h"

typedef struct Tracker Tracker;

typedef struct Plan {
    const Spec *spec;
    const RunConfig *config;
    Mesh *mesh;
    Split *split;
    Method method;
    Point *names; /* a point that has every parameter, with a value that it may take */

    GPtrArray *warnings; /* of char * */

    char *source; /* absolute; NULL if the spec has no file */
    GStrv depends;
    GStrv sources; /* the files that the spec names */
    char *cache;
    Digests *digests;
    /* These two grow as the run goes on, and have locks of their own. */
    RunInputs *inputs;
    Tracker *tracker;
    CompileCommand *compile;               /* NULL if nothing is built */
    KernelTarget target, reference_target; /* of a kernel */
    CompileCommand *reference_compile;     /* NULL unless the reference is a C function */
    int build_jobs;
    double build_timeout;

    const struct Runner *runner;
    GArray *devices; /* of Device, one for each slot */
    bool confines;   /* A benchmark is shown only the device of its own slot. */
    char *output_dir;
    double timeout;
} Plan;

/* `spec` and `config` must outlive the plan. It writes no file. To get a plan that can be run, call
 * runner_make_plan, which also sets `runner`. */
Plan *plan_new(const Spec *spec, const RunConfig *config, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* If both --build and --run-only are given, --build wins. */
static inline bool plan_runs_only(const Plan *plan)
{
    return plan->config->run_only && !plan->config->build_only;
}

/* Tells whether points get their binaries from the builder, and not from an earlier run. */
static inline bool plan_builds(const Plan *plan)
{
    return plan->compile && !plan->config->kept_builds;
}

/* Tells whether the run only builds, and does so by calling each config once on a device. */
static inline bool plan_builds_by_calling(const Plan *plan)
{
    return plan->config->build_only && plan->spec->kernel && !plan->compile;
}

/* If nothing is built or executed here, this machine needs no compiler and no device. */
static inline bool plan_runs_nothing_here(const Plan *plan)
{
    return plan->config->dry_run || plan->config->slurm;
}

/* Says which cached builds may serve the run that has this UUID. */
static inline CacheQuery plan_cache_query(const Plan *plan, const char *run_uuid)
{
    const RunConfig *config = plan->config;
    return (CacheQuery){run_uuid, config->cached, config->retry_failed};
}

static inline const Device *plan_device(const Plan *plan, int slot)
{
    return &g_array_index(plan->devices, Device, slot);
}

/* Tells whether the spec's kernel is timed on a cold cache, which is the default on a GPU. */
static inline bool plan_flushes_cache(const Plan *plan)
{
    const Kernel *kernel = plan->spec->kernel;
    return kernel->cold || (!kernel->warm && !plan_device(plan, 0)->is_cpu);
}

/* Adds the spec's file and those of its custom kernels to a list of words. */
void plan_add_files(const Plan *plan, GPtrArray *paths);

/* Tells whether the spec, the options, a source or a script has this name in it. */
bool plan_mentions(const Plan *plan, const char *name);

/* Refuses a formula that reads a name which no point has. */
bool plan_check_formula(const Plan *plan, const Formula *formula, GError **error);

/* Returns the name of the point's shape, or NULL if there are no shapes. */
char *plan_shape_name(const Plan *plan, const Point *point);
/* Returns the point's output folder below `root`. `index` counts the points of its shape. */
char *plan_point_dir(const Plan *plan, const char *root, const Point *point, int64_t index);
/* Returns the path of the link to its binary in that folder, named after what is compiled in. */
char *plan_binary_link(const Plan *plan, const char *dir, const Point *point);

/* Returns a point's build command as it would be typed in a shell, or NULL if nothing is built.
 * Points with equal commands share one build. */
char *plan_show_build(const Plan *plan, const Point *point);
