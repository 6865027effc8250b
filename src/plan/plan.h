/* All that is settled and checked before anything is built. It does not change afterwards. */
#pragma once

#include "build/cache.h"
#include "build/compile_command.h"
#include "build/file_hash.h"
#include "device/device.h"
#include "mesh/mesh.h"
#include "plan/strategy.h"

typedef struct Plan {
    const Spec *spec;
    const RunConfig *config;
    Mesh *mesh;
    Split *split;
    Method method;
    Point *names; /* has every parameter of the mesh, each with a value that it may take */

    GPtrArray *warnings; /* of char * */

    char *source; /* absolute; NULL if the spec has no file */
    GStrv depends;
    GStrv sources; /* what is known to matter before compiling: those, and the run command's scripts
                    */
    char *cache;
    Digests *digests;
    SourceHashes *source_hashes;
    CompileCommand *compile;               /* NULL if nothing is built */
    KernelTarget target, reference_target; /* of a kernel */
    CompileCommand *reference_compile;     /* of a reference that is a C function; else NULL */
    int build_jobs;
    double build_timeout;

    const struct Runner *runner;
    GArray *devices; /* of Device: a slot each */
    bool confines;   /* a benchmark is shown only its own slot's device */
    char *output_dir;
    double timeout;
} Plan;

/* `spec` and `config` must outlive the plan. Nothing is written. */
Plan *plan_new(const Spec *spec, const RunConfig *config, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* --build wins over --run-only. */
static inline bool plan_runs_only(const Plan *plan)
{
    return plan->config->run_only && !plan->config->build_only;
}

/* Whether points get their binaries from the builder, rather than from an earlier run. */
static inline bool plan_builds(const Plan *plan)
{
    return plan->compile && !plan->config->kept_builds;
}

/* Nothing is built or executed here, so this machine needs no compiler and no device. */
static inline bool plan_is_hands_off(const Plan *plan)
{
    return plan->config->dry_run || plan->config->slurm;
}

/* Which cached builds serve the run that has this UUID. */
static inline CacheQuery plan_cache_query(const Plan *plan, const char *run_uuid)
{
    const RunConfig *config = plan->config;
    return (CacheQuery){run_uuid, plan->spec->depends || config->cached || config->cache_dir,
                        config->retry_failed};
}

static inline const Device *plan_device(const Plan *plan, int slot)
{
    return &g_array_index(plan->devices, Device, slot);
}

/* Adds the spec's file and those of its custom kernels to a list of words. */
void plan_add_files(const Plan *plan, GPtrArray *paths);

/* Refuses a formula that reads a name which no point has. */
bool plan_check_formula(const Plan *plan, const Formula *formula, GError **error);

/* The name of the point's shape, or NULL if there are no shapes. */
char *plan_shape_name(const Plan *plan, const Point *point);
/* The point's output folder below `root`; `index` counts the points of its shape. */
char *plan_point_dir(const Plan *plan, const char *root, const Point *point, int64_t index);
/* Where its binary is to be seen: in that folder, named after what is compiled in. */
char *plan_binary_link(const Plan *plan, const char *dir, const Point *point);

/* The commands for a point, as a shell would need them typed. Points with equal build commands
 * share a build; it is NULL if nothing is built. */
char *plan_show_build(const Plan *plan, const Point *point);
