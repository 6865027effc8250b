/* Samples by executing a benchmark program, which times itself unless `measure` is wall. */
#include <sys/stat.h>

#include "base/child.h"
#include "base/file.h"
#include "base/units.h"
#include "engine/invocation.h"
#include "measure/meter.h"

static char *show(const Plan *plan, const Trial *trial)
{
    g_autoptr(Invocation) invocation = invocation_new(plan, trial);
    invocation->dir = NULL;
    return invocation_show(invocation);
}

static bool prepare_folder(const char *dir, GError **error)
{
    if (mkdir(dir, 0777) == 0)
        return true;
    meter_clear_folder(dir);
    return folder_make(dir, error);
}

static void judge(Attempt *attempt, Child *child, Meter *meter)
{
    attempt->exit_status = child->status;
    attempt->wall_ms = child->wall_ms;
    if (!child_succeeded(child)) {
        attempt->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT : STATUS_RUN_FAILED;
        attempt->error = child_explain(child);
    }
    attempt->out = g_steal_pointer(&child->out);
    attempt->err = g_steal_pointer(&child->err);
    if (child_succeeded(child))
        meter_finish(meter, attempt);
}

static Attempt *take(const Plan *plan, const Trial *trial, GError **error)
{
    if (!prepare_folder(trial->dir, error))
        return NULL;
    g_autoptr(Invocation) invocation = invocation_new(plan, trial);
    g_autoptr(Meter) meter = meter_new(&plan->spec->measure, trial->dir);
    if (invocation->trace)
        meter_expect_trace(meter, invocation->trace, plan->spec->name);
    g_autoptr(Attempt) attempt = attempt_new();
    attempt->started = clock_calendar();
    g_autoptr(Child) child = child_run(&(ChildRequest){
        .argv = *invocation->words ? (const char **)invocation->words : (const char *[]){"", NULL},
        .env = (const char **)invocation->env,
        .dir = invocation->dir,
        .timeout = plan->timeout,
        .cancel = trial->cancel,
        .on_line = meter->reader->take_line ? meter_take_line : NULL,
        .context = meter,
    });
    if (child_was_interrupted(child, trial->cancel))
        return NULL;
    attempt->command = invocation_show(invocation);
    attempt->dir = g_strdup(trial->dir);
    judge(attempt, child, meter);
    /* A full disk is not the point's fault. */
    if (attempt->status != STATUS_OK && !folder_check_space(trial->dir, attempt->err, error))
        return NULL;
    return g_steal_pointer(&attempt);
}

const Sampler sampler_program = {
    .check = invocation_check, .show = show, .take = take, .usual_count = 1};
