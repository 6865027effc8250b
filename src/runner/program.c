/* Samples by executing a benchmark program, which times itself unless `measure` is wall. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "compat/xla/stat_lines.h"
#include "measure/meter.h"
#include "runner/artifacts.h"
#include "runner/command_line.h"

/* The settings that decide what a line means, as a shell's comment; "" if there are none. */
static char *show_settings(const Measure *measure)
{
    g_autoptr(GPtrArray) words = words_new();
    if (measure->xla)
        words_add(words, "dialect=xla");
    if (measure->profile)
        words_add_printf(words, "profile=%s", measure->profile);
    if (measure->regex)
        words_add_printf(words, "regex=%s", g_regex_get_pattern(measure->regex));
    if (measure->unit_ms > 0)
        words_add_printf(words, "unit=%.0fns", measure->unit_ms * 1e6);
    const char *trace[][2] = {{"path", measure->trace.path},
                              {"event", measure->trace.event},
                              {"per", measure->trace.per}};
    for (size_t i = 0; i < G_N_ELEMENTS(trace); i++) {
        if (trace[i][1])
            words_add_printf(words, "%s=%s", trace[i][0], trace[i][1]);
    }
    g_autofree char *settings = text_join_words(words_lend(words));
    return g_strconcat(words->len ? " # " : "", settings, NULL);
}

static char *show(const Plan *plan, const SampleRequest *request)
{
    g_autoptr(Invocation) invocation = command_line_new(plan, request);
    invocation->in_spec_dir = false;
    g_autofree char *command = command_line_show(invocation);
    g_autofree char *settings = show_settings(&plan->spec->measure);
    return g_strconcat(command, settings, NULL);
}

static bool prepare_folder(const char *dir, GError **error)
{
    if (mkdir(dir, 0777) == 0)
        return true;
    meter_clear_folder(dir);
    return folder_make(dir, error);
}

/* One that an earlier execution left would be taken for fresh. */
static bool delete_profile(const char *path, GError **error)
{
    return !path || unlink(path) == 0 || errno == ENOENT ||
           fail_work(error, "cannot delete the old profile %s: %s", path, g_strerror(errno));
}

/* Feeds the meter from the stats command. False if that was interrupted. */
static bool run_stats(const Plan *plan, const SampleRequest *request, const Invocation *invocation,
                      Meter *meter, Attempt *attempt)
{
    if (invocation->profile && access(invocation->profile, F_OK) != 0) {
        attempt->status = STATUS_NO_RESULT;
        attempt->error = g_strconcat(XLA_NO_PROFILE " at ", invocation->profile, NULL);
        return true;
    }
    g_autoptr(Child) child = child_run(&(ChildRequest){
        .argv = (const char **)invocation->stats,
        .env = (const char **)invocation->env,
        .dir = plan->spec->dir,
        .timeout = plan->timeout,
        .cancel = request->cancel,
        .merge_output = true,
        .on_line = meter_take_line,
        .context = meter,
    });
    g_autofree char *before = attempt->out;
    attempt->out = g_strconcat(before, "\n--- stats ---\n", child->out, NULL);
    if (!child_succeeded(child)) {
        g_autofree char *cause = child_explain(child);
        attempt->status = STATUS_NO_RESULT;
        attempt->error = g_strdup_printf(XLA_STATS_FAILED "%d (%s)", child->status, cause);
    }
    return !child_was_interrupted(child, request->cancel);
}

static void judge(Attempt *attempt, Child *child)
{
    attempt->exit_status = child->status;
    attempt->wall_ms = child->wall_ms;
    if (!child_succeeded(child)) {
        attempt->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT : STATUS_RUN_FAILED;
        attempt->error = child_explain(child);
    }
    attempt->out = g_steal_pointer(&child->out);
    attempt->err = g_steal_pointer(&child->err);
}

/* Where ours is the only clock, the time that we spent stopped would count. */
static Child *run_watched(const Plan *plan, const ChildRequest *request)
{
    g_autoptr(Child) child = child_run(request);
    bool is_spoilt = child->was_unwatched && plan->spec->measure.from == MEASURE_WALL;
    return is_spoilt && child_succeeded(child) ? child_run(request) : g_steal_pointer(&child);
}

static Attempt *take(const Plan *plan, const SampleRequest *request, GError **error)
{
    if (!prepare_folder(request->dir, error))
        return NULL;
    g_autoptr(Invocation) invocation = command_line_new(plan, request);
    if (!delete_profile(invocation->profile, error))
        return NULL;
    g_autoptr(Meter) meter = meter_new(&plan->spec->measure, request->dir);
    if (invocation->trace)
        meter_expect_trace(meter, invocation->trace, plan->spec->name);
    g_autoptr(Attempt) attempt = attempt_new();
    int64_t since = artifacts_clock();
    attempt->started = clock_calendar();
    g_autoptr(Child) child = run_watched(
        plan,
        &(ChildRequest){
            .argv =
                *invocation->words ? (const char **)invocation->words : (const char *[]){"", NULL},
            .env = (const char **)invocation->env,
            .dir = invocation->dir,
            .timeout = plan->timeout,
            .cancel = request->cancel,
            .on_line = meter->reader->take_line && !invocation->stats ? meter_take_line : NULL,
            .context = meter,
        });
    if (child_was_interrupted(child, request->cancel))
        return NULL;
    attempt->command = command_line_show(invocation);
    attempt->dir = g_strdup(request->dir);
    judge(attempt, child);
    if (!attempt->error && invocation->stats &&
        !run_stats(plan, request, invocation, meter, attempt))
        return NULL;
    if (!attempt->error)
        meter_finish(meter, attempt);
    artifacts_keep(plan, request, invocation, since, attempt);
    /* A full disk is not the point's fault. */
    if (attempt->status != STATUS_OK && !folder_check_space(request->dir, attempt->err, error))
        return NULL;
    return g_steal_pointer(&attempt);
}

const Runner runner_program = {
    .check = command_line_check, .show = show, .take = take, .usual_count = 1};
