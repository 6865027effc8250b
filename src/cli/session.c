#include "cli/session.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/epilogue.h"
#include "cli/launch.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/upload.h"
#include "engine/engine.h"
#include "engine/rehearsal.h"

static Cancel *interrupt;

static void on_interrupt(G_GNUC_UNUSED int signal)
{
    int saved = errno;
    cancel_fire(interrupt);
    errno = saved;
}

Cancel *session_catch_signals(void)
{
    interrupt = cancel_new();
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return interrupt;
}

static void print_summary(int64_t run, RunState state, const Totals *totals)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "run %" PRId64 " %s: %" PRId64 " ok, %" PRId64 " failed", run,
                    state == RUN_DONE ? "is done" : "was stopped", totals->ok, totals->failed);
    if (totals->skipped)
        g_string_append_printf(line, ", %" PRId64 " skipped", totals->skipped);
    if (state != RUN_DONE)
        g_string_append_printf(line, "; finish it with `kbench resume %" PRId64 "`", run);
    command_note("%s", line->str);
}

static int exit_status(const Options *options, RunState state, const Totals *totals)
{
    if (state != RUN_DONE)
        return EXIT_INTERRUPTED;
    if (totals->failed && options->strict)
        return totals->first_failure ? totals->first_failure : EXIT_WORK;
    return (totals->failed || totals->skipped) && !totals->ok ? EXIT_WORK : EXIT_DONE;
}

static int execute(const Session *session, const Plan *plan, History *history, GError **error)
{
    const Options *options = session->options;
    g_autoptr(GPtrArray) args = words_new();
    words_add_all(args, (const char **)options->words);
    words_add(args, "--");
    words_add_all(args, (const char **)options->operands);
    Listener listener = progress_listener(options->verbose);
    g_autoptr(Engine) engine = engine_new(
        &(EngineRequest){plan, history, words_lend(args), session->resume, &listener, interrupt},
        error);
    if (!engine)
        return EXIT_WORK;
    int64_t run = engine_run(engine)->id;
    launch_announce(run);
    engine_start(engine);
    Totals totals;
    RunState state = engine_wait(engine, &totals, error);
    progress_clear();
    g_autoptr(GError) unwritten = NULL;
    epilogue_write(options, plan, history, run, engine_output_dir(engine), &unwritten);
    if (*error)
        fail_within(error, "run %" PRId64 " stopped, and can be resumed", run);
    if (*error || (!launch_is_detached() && !epilogue_print(options, history, run, error)))
        return EXIT_WORK;
    if (unwritten) {
        fail_work(error, "%s (the results are safe, as run %" PRId64 ")", unwritten->message, run);
        return EXIT_WORK;
    }
    fflush(stdout);
    if (state == RUN_DONE)
        upload_folder(options, engine_output_dir(engine), interrupt);
    print_summary(run, state, &totals);
    return exit_status(options, state, &totals);
}

static void print_warnings(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        command_note("%s", (char *)warnings->pdata[i]);
}

static int run_plan(const Session *session, const Plan *plan, GError **error)
{
    print_warnings(plan->warnings);
    if (plan->options->dry_run)
        return rehearsal_print(stdout, plan, error) ? EXIT_DONE : EXIT_INPUT;
    session_catch_signals();
    g_autoptr(History) history = history_open(session->history, HISTORY_WRITE, error);
    return history ? execute(session, plan, history, error) : EXIT_WORK;
}

int session_run(const Session *session, GError **error)
{
    const Options *options = session->options;
    RunOptions settings = options->run;
    g_autoptr(Spec) spec = report_check_format(options, error) && upload_check(options, error)
                               ? load_spec(options, session->history, session->kept_files, error)
                               : NULL;
    if (!spec)
        return EXIT_INPUT;
    print_warnings(spec->warnings);
    g_autoptr(Plan) plan = plan_new(spec, &settings, error);
    return plan && epilogue_check(options, plan, error) ? run_plan(session, plan, error)
                                                        : EXIT_INPUT;
}

int session_detach(const char *const *args, GError **error)
{
    int64_t run = launch_detached(args, error);
    if (!run)
        return EXIT_WORK;
    printf("%" PRId64 "\n", run);
    command_note("run %" PRId64 " goes on in the background: watch it with `kbench-tui %" PRId64
                 "`, end it with `kbench stop %" PRId64 "`",
                 run, run, run);
    return EXIT_DONE;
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

Options *session_recall(History *history, const Run *run, const Options *ours, GPtrArray **files,
                        GError **error)
{
    if (!(*files = history_get_spec_files(history, run->id, error)))
        return NULL;
    if ((*files)->len && run->dir)
        return merge_options(run, ours, error);
    fail_input(error, "run %" PRId64 " has no spec to measure from: it was imported", run->id);
    return NULL;
}

bool session_enter(const Run *run, GError **error)
{
    return chdir(run->dir) == 0 || fail_input(error, "run %" PRId64 " was made in %s: %s", run->id,
                                              run->dir, g_strerror(errno));
}
