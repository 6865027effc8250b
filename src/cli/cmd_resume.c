#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/query.h"
#include "cli/session.h"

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

/* The run's own command line, with ours after its options, so that ours win. */
static Options *merge_options(const Run *run, const Options *ours, GError **error)
{
    g_autoptr(Options) own = options_parse((const char **)run->args, FOR_RUN | FOR_RESUME, error);
    if (!own)
        return NULL;
    g_autoptr(GPtrArray) args = words_new();
    words_add_all(args, (const char **)own->words);
    words_add_all(args, (const char **)ours->words);
    words_add(args, "--");
    words_add_all(args, (const char **)own->operands);
    Options *merged = options_parse(words_lend(args), FOR_RUN | FOR_RESUME, error);
    if (merged && (ours->run.devices || ours->run.gpus)) {
        g_strfreev(merged->run.devices);
        merged->run.devices = g_strdupv(ours->run.devices);
        merged->run.gpus = ours->run.gpus;
    }
    return merged;
}

static int take_over(const Options *options, History *history, const Run *run, GError **error)
{
    g_autoptr(GPtrArray) files = history_get_spec_files(history, run->id, error);
    if (!files)
        return EXIT_WORK;
    if (!files->len || !run->dir)
        return fail_input(error, "run %" PRId64 " has no spec to resume from", run->id);
    if (chdir(run->dir) != 0)
        return fail_input(error, "run %" PRId64 " was made in %s: %s", run->id, run->dir,
                          g_strerror(errno));
    g_autoptr(Options) merged = merge_options(run, options, error);
    return merged ? session_run(&(Session){merged, history_path(history), run->id, files}, error)
                  : EXIT_INPUT;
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
    return options->detach ? detach(options, run, error) : take_over(options, history, run, error);
}

const Command command_resume = {"resume", "[RUN]", "measure what a stopped run lacks", FOR_RESUME,
                                resume};
