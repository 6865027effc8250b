#include "plan/library.h"

#include "base/words.h"

static bool has_wrapper(const RunConfig *config)
{
    return (config->prefix && *config->prefix) || (config->suffix && *config->suffix) ||
           config->profile || config->ranks > 1;
}

/* A wall time includes the start of the process, and a tool may write its files at the end. */
static bool measures_process(const Measure *measure)
{
    return (measure->from != MEASURE_CSV && measure->from != MEASURE_LINES) || measure->stats.words;
}

/* Modular's helpers take an empty variable for a missing argument. */
static bool has_empty_argument(const Mesh *mesh)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    for (int i = 0; i < count; i++) {
        int value_count;
        const Value *values = mesh_param_values(mesh, i, &value_count);
        for (int j = 0; params[i].flags & PARAM_RUNTIME && j < value_count; j++) {
            if (values[j].type == VALUE_TEXT && !*values[j].text)
                return true;
        }
    }
    return false;
}

static bool can_import_all(const Plan *plan, const Toolchain *toolchain)
{
    g_autoptr(GPtrArray) paths = words_new();
    plan_add_files(plan, paths);
    for (guint i = 0; i < paths->len; i++) {
        if (!toolchain->can_be_library(paths->pdata[i]))
            return false;
    }
    return true;
}

bool plan_suits_library(const Plan *plan)
{
    const Spec *spec = plan->spec;
    const Toolchain *toolchain = toolchain_for(plan->source);
    if (!toolchain || !toolchain->can_be_library)
        return false;
    if (spec->kernel || spec->build.words || spec->run.words)
        return false;
    /* A point that takes several devices would find the idle workers of other slots on them. */
    if (spec->devices.expr)
        return false;
    return !has_wrapper(plan->config) && !measures_process(&spec->measure) &&
           !has_empty_argument(plan->mesh) && can_import_all(plan, toolchain);
}
