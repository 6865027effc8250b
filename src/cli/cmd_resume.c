#include <inttypes.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "core/query.h"
#include "core/run.h"

static bool unpause(const Options *options, const Run *run, GError **error)
{
    if (run->state != RUN_PAUSED)
        return fail_input(error, "run %" PRId64 " is still running", run->id);
    g_autoptr(History) history = query_open_history(options, HISTORY_WRITE, error);
    if (!history || !history_request(history, run->id, REQUEST_RUN, error))
        return false;
    command_note("run %" PRId64 " was paused, and goes on in its own process", run->id);
    return true;
}

static int detach(const Options *options, const Run *run, GError **error)
{
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "resume");
    words_add_printf(args, "%" PRId64, run->id);
    words_add_all(args, (const char **)options->words);
    return session_detach(words_lend(args), error);
}

static int take_over(const Options *options, History *history, const Run *run, GError **error)
{
    if (run->rerun_of)
        return fail_input(
            error,
            "run %" PRId64
            " is half of a `diff --rerun`, and cannot be resumed; repeat that command",
            run->id);
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(Options) merged = session_recall(history, run, options, &files, error);
    if (!merged || !session_enter(run, error))
        return EXIT_INPUT;
    return session_run(&(Session){merged, history_path(history), run->id, files, NULL}, error);
}

static int resume(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) > 1)
        return fail_input(error, "resume takes one run");
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    int64_t id = history ? history_find_run(history, options->operands[0], error) : 0;
    g_autoptr(Run) run = id ? history_get_run(history, id, error) : NULL;
    if (!run)
        return EXIT_INPUT;
    if (run_state_is_live(run->state))
        return unpause(options, run, error) ? EXIT_DONE : EXIT_INPUT;
    /* Its tasks' files may be gone by now, and all would be submitted again. */
    if (run->state == RUN_DONE && run_fact(run, FACT_SLURM) && !options->run.retry_failed) {
        command_note("run %" PRId64 " is already done", run->id);
        return EXIT_DONE;
    }
    return options->detach ? detach(options, run, error) : take_over(options, history, run, error);
}

const Command command_resume = {"resume", "[RUN]", "measure what a stopped run lacks", FOR_RESUME,
                                resume};
