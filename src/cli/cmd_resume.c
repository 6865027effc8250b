#include <inttypes.h>

#include "base/error.h"
#include "cli/cmd_run.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/manage_runs.h"
#include "core/steer.h"

static bool unpause(const Options *options, const Run *run, GError **error)
{
    if (run->state != RUN_PAUSED && options->run.search.budget) {
        command_note("run %" PRId64 " is still running, and takes up that budget", run->id);
        return true;
    }
    if (run->state != RUN_PAUSED)
        return fail_input(error, "run %" PRId64 " is still running", run->id);
    g_autofree char *history = history_default_path(options->db);
    if (!runs_request(history, run->id, REQUEST_RUN, error))
        return false;
    command_note("run %" PRId64 " was paused, and goes on in its own process", run->id);
    return true;
}

static int take_over(const Options *options, History *history, const Run *run, GError **error)
{
    g_autoptr(GPtrArray) spec_files = NULL;
    g_autoptr(RunConfig) config = run_recall_to_resume(history, run, &spec_files, error);
    if (!config)
        return EXIT_INPUT;
    /* A new budget is in the history by now, where the next resume finds it too. */
    int first_budget = config->search.budget;
    if (!options_apply(options, config, error))
        return EXIT_INPUT;
    config->search.budget = first_budget;
    RunRequest request = {.config = config,
                          .history = history_path(history),
                          .resume = run->id,
                          .spec_files = spec_files};
    return cmd_run_start(options, request, error);
}

static int resume(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) > 1)
        return fail_input(error, "resume takes one run");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    int64_t id = history ? history_find_run(history, options->operands[0], error) : 0;
    g_autoptr(Run) run = id ? history_get_run(history, id, error) : NULL;
    if (!run)
        return EXIT_INPUT;
    Steering steering = {.budget = options->run.search.budget};
    if (steering.budget && !steer_search(history_path(history), id, steering, error))
        return EXIT_INPUT;
    if (run_state_is_live(run->state))
        return unpause(options, run, error) ? EXIT_DONE : EXIT_INPUT;
    if (run_is_done_on_slurm(run) && !options->run.retry_failed) {
        command_note("run %" PRId64 " is already done", run->id);
        return EXIT_DONE;
    }
    return take_over(options, history, run, error);
}

const Command command_resume = {"resume", "[RUN]", "measure what a stopped run lacks, or search on",
                                FOR_RESUME, resume};
