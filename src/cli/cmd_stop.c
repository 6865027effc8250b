#include <inttypes.h>

#include "base/error.h"
#include "cli/command.h"
#include "core/query.h"
#include "slurm/commands.h"

enum { POLL_US = 20000, POLLS_BEFORE_NOTE = 150 };

static Run *wait_for_end(History *history, int64_t id, GError **error)
{
    for (int64_t polls = 0;; polls++) {
        g_autoptr(Run) run = history_get_run(history, id, error);
        if (!run || !run_state_is_live(run->state))
            return g_steal_pointer(&run);
        if (polls == POLLS_BEFORE_NOTE)
            command_note("waiting for run %" PRId64 " to stop; the request stands without us", id);
        g_usleep(POLL_US);
    }
}

/* The run as it has ended. */
static Run *stop(const Options *options, int64_t id, GError **error)
{
    g_autoptr(History) history = query_open_history(options, HISTORY_WRITE, error);
    if (!history)
        return NULL;
    g_autoptr(GError) refusal = NULL;
    if (history_request(history, id, REQUEST_STOP, &refusal))
        return wait_for_end(history, id, error);
    /* It may have ended by itself meanwhile. */
    g_autoptr(Run) run = history_get_run(history, id, NULL);
    if (run && !run_state_is_live(run->state))
        return g_steal_pointer(&run);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

static void report(const Run *run, const char *what)
{
    g_autofree char *hint =
        g_strdup_printf("; finish it with `kbench resume %" PRId64 "`", run->id);
    command_note("run %" PRId64 " %s (%s)%s", run->id, what, run_state_name(run->state),
                 run->state == RUN_DONE ? "" : hint);
}

static int run_stop(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) > 1)
        return fail_input(error, "stop takes one run");
    g_autoptr(History) reader = query_open_history(options, HISTORY_READ, error);
    int64_t id = reader ? history_find_run(reader, options->operands[0], error) : 0;
    g_autoptr(Run) run = id ? history_get_run(reader, id, error) : NULL;
    if (!run)
        return EXIT_INPUT;
    if (!run_state_is_live(run->state) && run->state != RUN_DONE && run_fact(run, FACT_SLURM)) {
        if (!slurm_cancel(run, error))
            return EXIT_WORK;
        report(run, "has had its Slurm job cancelled");
        return EXIT_DONE;
    }
    if (!run_state_is_live(run->state)) {
        report(run, "is not running");
        return EXIT_DONE;
    }
    g_autoptr(Run) ended = stop(options, id, error);
    if (!ended)
        return EXIT_WORK;
    report(ended, "has ended");
    return EXIT_DONE;
}

const Command command_stop = {"stop", "[RUN]", "stop a live run, and keep its results", FOR_STOP,
                              run_stop};
