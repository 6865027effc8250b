/* kbench stop: stops a live run, and keeps its results. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/manage_runs.h"

static int run_stop(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) > 1)
        return fail_input(error, "stop takes one run");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    int64_t id = history ? history_find_run(history, options->operands[0], error) : 0;
    g_autoptr(Run) run = id ? history_get_run(history, id, error) : NULL;
    if (!run)
        return EXIT_INPUT;
    return runs_stop(history_path(history), run, &command_notes, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_stop = {"stop", "[RUN]", "stop a live run, and keep its results", FOR_STOP,
                              run_stop};
