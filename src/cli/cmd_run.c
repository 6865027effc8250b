#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "engine/engine.h"

static Cancel *interrupt;

static void on_interrupt(G_GNUC_UNUSED int signal)
{
    int saved = errno;
    cancel_fire(interrupt);
    errno = saved;
}

/* Ctrl-C stops the run in good order. A lost terminal or reader does not stop it, and a file that
 * may not grow is an error like any other. */
static void catch_signals(void)
{
    interrupt = cancel_new();
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int exit_status(const Options *options, int64_t run, RunState state, const Totals *totals)
{
    command_note("run %" PRId64 " %s: %" PRId64 " ok, %" PRId64 " failed", run,
                 state == RUN_DONE ? "is done" : "was stopped", totals->ok, totals->failed);
    if (state != RUN_DONE)
        return EXIT_INTERRUPTED;
    if (totals->failed && options->strict)
        return totals->first_failure ? totals->first_failure : EXIT_WORK;
    return totals->failed && !totals->ok ? EXIT_WORK : EXIT_DONE;
}

static int execute(const Options *options, const Plan *plan, History *history, GError **error)
{
    g_autoptr(GPtrArray) args = words_new();
    words_add_all(args, (const char **)options->words);
    words_add(args, "--");
    words_add_all(args, (const char **)options->operands);
    Listener listener = progress_listener(options->verbose);
    catch_signals();
    g_autoptr(Engine) engine =
        engine_new(&(EngineRequest){plan, history, words_lend(args), &listener, interrupt}, error);
    if (!engine)
        return EXIT_WORK;
    int64_t run = engine_run(engine)->id;
    launch_announce(run);
    engine_start(engine);
    Totals totals;
    RunState state = engine_wait(engine, &totals, error);
    progress_clear();
    if (*error ||
        (!launch_is_detached() && !report_run(stdout, history, run, options, NULL, error)))
        return EXIT_WORK;
    fflush(stdout);
    return exit_status(options, run, state, &totals);
}

static int run(const Options *options, GError **error)
{
    if (!*options->operands)
        return fail_input(error, "run: give a spec (see --help)");
    RunOptions settings = options->run;
    settings.spec.paths = options->operands;
    g_autoptr(Spec) spec =
        report_check_format(options, error) ? spec_load(&settings.spec, error) : NULL;
    for (guint i = 0; spec && i < spec->warnings->len; i++)
        command_note("%s", (char *)spec->warnings->pdata[i]);
    g_autoptr(Plan) plan = spec ? plan_new(spec, &settings, error) : NULL;
    g_autofree char *path = history_default_path(options->db);
    g_autoptr(History) history = plan ? history_open(path, HISTORY_WRITE, error) : NULL;
    return history ? execute(options, plan, history, error) : EXIT_INPUT;
}

const Command command_run = {
    .name = "run",
    .operands = "SPEC...",
    .summary = "build, measure, record, and print the ranking",
    .user = FOR_RUN,
    .run = run,
};
