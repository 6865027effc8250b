/* The runner that executes a benchmark program. The program times itself unless `measure` is wall.
 */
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
#include "measure/parser.h"
#include "runner/artifacts.h"
#include "runner/command_line.h"
#include "runner/library.h"

/* Returns the settings that decide what a line of output means, as a shell comment or as "". */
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
    g_autofree char *line = command_line_show(plan, request, false);
    g_autofree char *settings = show_settings(&plan->spec->measure);
    return g_strconcat(line, settings, NULL);
}

static bool prepare_folder(const char *dir, GError **error)
{
    if (mkdir(dir, 0777) == 0)
        return true;
    measure_clear_folder(dir);
    return folder_make(dir, error);
}

/* A profile that an earlier execution left would be mistaken for a new one. */
static bool delete_profile(const char *path, GError **error)
{
    return !path || unlink(path) == 0 || errno == ENOENT ||
           fail_work(error, "cannot delete the old profile %s: %s", path, g_strerror(errno));
}

/* Returns false if the way that a child ended says nothing about the point: it was interrupted, or,
 * with an `error`, we lacked the descriptors, processes or memory to start it. */
static bool has_verdict(const Child *child, const Cancel *cancel, GError **error)
{
    if (child->end != CHILD_SYSTEM_ERROR)
        return !child_was_interrupted(child, cancel);
    g_autofree char *cause = child_explain(child);
    return fail_work(error, "%s", cause);
}

/* Feeds the parser from the stats command. Returns as has_verdict does. */
static bool run_stats(const Plan *plan, const SampleRequest *request,
                      const BenchmarkCommand *command, MeasureParser *parser, Attempt *attempt,
                      GError **error)
{
    if (command->profile && access(command->profile, F_OK) != 0) {
        attempt->status = STATUS_NO_RESULT;
        attempt->error = g_strconcat(XLA_NO_PROFILE " at ", command->profile, NULL);
        return true;
    }
    g_autoptr(Child) child = child_run(&(ChildRequest){
        .argv = (const char **)command->stats,
        .env = (const char **)command->env,
        .dir = command->stats_dir,
        .timeout = plan->timeout,
        .cancel = request->cancel,
        .merge_output = true,
        .on_line = measure_parser_take_line,
        .context = parser,
    });
    g_autofree char *before = attempt->out;
    attempt->out = g_strconcat(before, "\n--- stats ---\n", child->out, NULL);
    if (!child_succeeded(child)) {
        g_autofree char *cause = child_explain(child);
        attempt->status = STATUS_NO_RESULT;
        attempt->error = g_strdup_printf(XLA_STATS_FAILED "%d (%s)", child->status, cause);
    }
    return has_verdict(child, request->cancel, error);
}

static void take_exit(Attempt *attempt, Child *child)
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

/* A wall time would include any time for which kbench itself was stopped, so it is taken again. */
static Child *run_benchmark(const Plan *plan, const SampleRequest *sample,
                            const ChildRequest *request)
{
    if (library_uses_worker(plan, sample))
        return library_run(sample, request);
    g_autoptr(Child) child = child_run(request);
    bool is_inflated = child->was_unwatched && plan->spec->measure.from == MEASURE_WALL;
    return is_inflated && child_succeeded(child) ? child_run(request) : g_steal_pointer(&child);
}

/* A folder that is gone, or a disk that is full, is not the point's fault. */
static bool check_folder(const char *dir, const char *log, GError **error)
{
    if (access(dir, F_OK) != 0)
        return fail_work(error, "%s was deleted during the run", dir);
    return folder_check_space(dir, log, error);
}

static Attempt *execute(const Plan *plan, const SampleRequest *request, GError **error)
{
    if (!prepare_folder(request->dir, error))
        return NULL;
    g_autoptr(BenchmarkCommand) command = command_line_new(plan, request);
    if (!delete_profile(command->profile, error))
        return NULL;
    g_autoptr(MeasureParser) parser = measure_parser_new(&plan->spec->measure, request->dir);
    if (command->trace)
        measure_parser_expect_trace(parser, command->trace, plan->spec->name);
    g_autoptr(Attempt) attempt = attempt_new();
    int64_t since = artifacts_clock();
    attempt->started = clock_calendar();
    g_autoptr(GPtrArray) env = words_new();
    words_add_all(env, (const char **)command->env);
    runner_pad_environment(env, request);
    g_autoptr(Child) child = run_benchmark(
        plan, request,
        &(ChildRequest){
            .argv = *command->words ? (const char **)command->words : (const char *[]){"", NULL},
            .env = words_lend(env),
            .dir = command->dir,
            .timeout = request->cutoff_ms > 0 ? request->cutoff_ms / 1e3 : plan->timeout,
            .cancel = request->cancel,
            .on_line =
                parser->format->take_line && !command->stats ? measure_parser_take_line : NULL,
            .context = parser,
            .whole_out = parser->output,
            .whole_out_limit = MEASURE_LARGEST_REPORT,
        });
    if (!has_verdict(child, request->cancel, error))
        return NULL;
    attempt->command = command_line_show(plan, request, true);
    attempt->dir = g_strdup(request->dir);
    take_exit(attempt, child);
    if (request->cutoff_ms > 0 && attempt->status == STATUS_TIMEOUT) {
        attempt_cut_off(attempt, request->cutoff_ms);
        return g_steal_pointer(&attempt);
    }
    if (!attempt->error && command->stats &&
        !run_stats(plan, request, command, parser, attempt, error))
        return NULL;
    if (!attempt->error)
        measure_parser_finish(parser, attempt);
    artifacts_collect(plan, request, command, since, attempt);
    if (attempt->status != STATUS_OK && !check_folder(request->dir, attempt->err, error))
        return NULL;
    return g_steal_pointer(&attempt);
}

/* An earlier point may have corrupted a library's worker, so a failure counts only if it happens in
 * a fresh one. */
static Attempt *take(const Plan *plan, const SampleRequest *request, GError **error)
{
    bool was_used = library_uses_worker(plan, request) && library_has_worker(request);
    g_autoptr(Attempt) attempt = execute(plan, request, error);
    if (attempt && was_used && attempt->status == STATUS_RUN_FAILED)
        return execute(plan, request, error);
    return g_steal_pointer(&attempt);
}

const Runner runner_program = {.check = command_line_check,
                               .show = show,
                               .take = take,
                               .close = library_close,
                               .usual_count = 1};
