#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/epilogue.h"
#include "cli/launch.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "engine/engine.h"
#include "engine/rehearsal.h"
#include "toolchain/cache.h"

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
    g_autoptr(GError) unwritten = NULL;
    epilogue_write(options, plan, history, run, engine_output_dir(engine), &unwritten);
    if (*error || (!launch_is_detached() && !epilogue_print(options, history, run, error)))
        return EXIT_WORK;
    if (unwritten) {
        fail_work(error, "%s (the results are safe, as run %" PRId64 ")", unwritten->message, run);
        return EXIT_WORK;
    }
    fflush(stdout);
    return exit_status(options, run, state, &totals);
}

static void print_warnings(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        command_note("%s", (char *)warnings->pdata[i]);
}

static bool clear_cache(const Options *options, GError **error)
{
    if (options->run.run_only && !options->run.build_only)
        return fail_input(error, "--run-only needs the cache, so it takes no --clear-cache");
    g_autofree char *cache = cache_default_path(options->run.cache_dir);
    return options->run.dry_run || cache_clear(cache, error);
}

static int run_spec(const Options *options, const Spec *spec, const RunOptions *settings,
                    GError **error)
{
    g_autoptr(Plan) plan = plan_new(spec, settings, error);
    if (!plan || !epilogue_check(options, plan, error))
        return EXIT_INPUT;
    print_warnings(plan->warnings);
    if (settings->dry_run)
        return rehearsal_print(stdout, plan, error) ? EXIT_DONE : EXIT_INPUT;
    g_autofree char *path = history_default_path(options->db);
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    return history ? execute(options, plan, history, error) : EXIT_WORK;
}

static int run(const Options *options, GError **error)
{
    bool only_clears = options->clear_cache && !options->run.spec.shapes;
    if (!*options->operands && only_clears)
        return clear_cache(options, error) ? EXIT_DONE : EXIT_WORK;
    if (!*options->operands)
        return fail_input(error, "run: give a spec (see --help)");
    if (g_strv_contains((const char **)options->words, "-f") ||
        g_strv_contains((const char **)options->words, "--force"))
        command_note("--force is deprecated: use --skip-clock-check");
    RunOptions settings = options->run;
    settings.spec.paths = options->operands;
    g_autoptr(Spec) spec =
        report_check_format(options, error) ? spec_load(&settings.spec, error) : NULL;
    if (!spec || (options->clear_cache && !clear_cache(options, error)))
        return EXIT_INPUT;
    print_warnings(spec->warnings);
    return run_spec(options, spec, &settings, error);
}

const Command command_run = {
    .name = "run",
    .operands = "SPEC...",
    .summary = "build, measure, record, and print the ranking",
    .user = FOR_RUN,
    .run = run,
};
