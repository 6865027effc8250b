#include "runner/runner.h"

#include <unistd.h>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/words.h"
#include "build/depends.h"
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

/* A name comes from the benchmark's output. It is sealed, which spares plain words such as size. */
static void seal_metric_names(GArray *metrics)
{
    for (guint i = 0; i < metrics->len; i++) {
        Metric *metric = &g_array_index(metrics, Metric, i);
        g_autofree char *name = secrets_seal(metric->name);
        metric->name = text_intern(name);
    }
}

/* A secret may have become known only from a script that this execution read. */
static void hide_secrets(Attempt *attempt)
{
    if (!secrets_longest())
        return;
    char **texts[] = {&attempt->error, &attempt->command, &attempt->out, &attempt->err};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        secrets_hide_in(texts[i]);
    for (guint i = 0; i < attempt->reports->len; i++)
        secrets_hide_in((char **)&attempt->reports->pdata[i]);
    for (guint i = 0; i < attempt->readings->len; i++) {
        Reading *reading = attempt->readings->pdata[i];
        secrets_hide_in(&reading->input_id);
        seal_metric_names(reading->metrics);
    }
}

static bool check_output_dir(const Plan *plan, GError **error)
{
    g_autofree char *mark = g_strconcat(plan->output_dir, "/" OWN_FOLDER_MARK, NULL);
    return access(mark, F_OK) == 0 ||
           fail_work(error, "%s was deleted during the run", plan->output_dir);
}

Attempt *runner_take(const Plan *plan, const SampleRequest *request, GError **error)
{
    enum { MOST_TRIES = 8 };
    if (!tracker_add_point(plan->tracker, request->point, request->binary, error))
        return NULL;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        Execution execution;
        if (!tracker_begin(plan->tracker, &execution, error))
            return NULL;
        SampleRequest own = *request;
        own.tree = execution.tree;
        g_autoptr(Attempt) attempt = plan->runner->take(plan, &own, error);
        bool counts = tracker_end(plan->tracker, &execution, own.point, attempt ? error : NULL);
        if (!attempt || *error || !check_output_dir(plan, error))
            return NULL;
        if (counts) {
            hide_secrets(attempt);
            return g_steal_pointer(&attempt);
        }
        /* A worker may have imported the other version. */
        if (*own.state)
            plan->runner->close(g_steal_pointer(own.state));
    }
    fail_work(error, "a script or a library was written during each of %d executions of a point",
              MOST_TRIES);
    return NULL;
}

/* The environment lies above the stack, so its size shifts the stack within a page, also where the
 * system does not randomise addresses. */
void runner_pad_environment(GPtrArray *env, const SampleRequest *request)
{
    enum { PAGE_BYTES = 4096 };
    if (request->layout)
        words_add_printf(env, "KBENCH_PADDING=%0*d", g_random_int_range(1, PAGE_BYTES), 0);
}

char *runner_show_command(const Plan *plan, const Point *point, int64_t position)
{
    const char *root = run_config_shorten(plan->config, plan->output_dir);
    g_autofree char *dir = plan_point_dir(plan, root, point, position);
    SampleRequest request = {.point = point, .binary = plan->spec->stem, .dir = dir};
    return plan->runner->show(plan, &request);
}
