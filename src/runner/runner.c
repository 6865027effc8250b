#include "runner/runner.h"

#include "runner/artifacts.h"

Plan *runner_make_plan(const Spec *spec, const RunConfig *config, GError **error)
{
    g_autoptr(Plan) plan = plan_new(spec, config, error);
    if (!plan)
        return NULL;
    plan->runner = spec->kernel ? &runner_kernel : &runner_program;
    if (!artifacts_check(plan, error) || !plan->runner->check(plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}

char *runner_show_command(const Plan *plan, const Point *point, int64_t position)
{
    const char *root = run_config_shorten(plan->config, plan->output_dir);
    g_autofree char *dir = plan_point_dir(plan, root, point, position);
    SampleRequest request = {.point = point, .binary = plan->spec->stem, .dir = dir};
    return plan->runner->show(plan, &request);
}
