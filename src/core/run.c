#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/child.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/run_report.h"
#include "core/detach.h"
#include "core/run.h"
#include "core/run_output.h"
#include "core/spec_load.h"
#include "db/attempts.h"
#include "engine/dry_run.h"
#include "engine/engine.h"
#include "export/formats.h"
#include "slurm/commands.h"
#include "slurm/coordinator.h"

static Cancel *interrupt;

/* Ctrl-C cancels a Slurm job, but the end of a login session must not. */
static volatile sig_atomic_t terminated;

static void on_interrupt(int signal)
{
    int saved = errno;
    terminated = signal == SIGTERM;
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

/* How a run has ended. */
typedef struct {
    int64_t run;
    RunState state;
    Totals totals;
    char *output_dir; /* NULL if it did not even begin */
} Ending;

static int exit_status(const Options *options, History *history, const Ending *ending)
{
    const Totals *totals = &ending->totals;
    if (ending->state != RUN_DONE)
        return EXIT_INTERRUPTED;
    if (!totals->failed || !options->strict)
        return (totals->failed || totals->skipped) && !totals->ok ? EXIT_WORK : EXIT_DONE;
    /* It may have failed in a Slurm task, or before a resume. */
    int status = totals->first_failure ? totals->first_failure
                                       : history_first_exit_status(history, ending->run);
    return status ? status : EXIT_WORK;
}

static Ending run_here(const EngineRequest *request, GError **error)
{
    g_autoptr(Engine) engine = engine_new(request, error);
    if (!engine)
        return (Ending){0};
    Ending ending = {.run = engine_run(engine)->id,
                     .output_dir = g_strdup(engine_output_dir(engine))};
    detach_announce(ending.run);
    engine_start(engine);
    ending.state = engine_wait(engine, &ending.totals, error);
    return ending;
}

static Ending run_on_slurm(const EngineRequest *request, GError **error)
{
    g_autoptr(SlurmCoordinator) cluster = slurm_coordinator_new(request, error);
    if (!cluster)
        return (Ending){0};
    const Run *run = slurm_coordinator_run(cluster);
    Ending ending = {.run = run->id, .output_dir = g_strdup(request->plan->output_dir)};
    detach_announce(ending.run);
    command_note("run %" PRId64 " is with Slurm; its tasks write to %s", run->id,
                 run_fact(run, FACT_SLURM));
    ending.state = slurm_coordinator_follow(cluster, &terminated, &ending.totals, error);
    return ending;
}

static int conclude(const Options *options, const Plan *plan, History *history,
                    const Ending *ending, GError **error)
{
    g_autoptr(GError) unwritten = NULL;
    run_output_write(history, ending->run, plan, ending->output_dir,
                     &(RunOutput){options->format, options->output}, &command_notes, &unwritten);
    if (*error)
        fail_within(error, "run %" PRId64 " stopped, and can be resumed", ending->run);
    if (*error ||
        (!detach_is_detached() && !run_report_print(options, history, ending->run, error)))
        return EXIT_WORK;
    if (unwritten) {
        fail_work(error, "%s (the results are safe, as run %" PRId64 ")", unwritten->message,
                  ending->run);
        return EXIT_WORK;
    }
    fflush(stdout);
    if (ending->state == RUN_DONE)
        upload_folder(options, ending->output_dir, interrupt);
    print_summary(ending->run, ending->state, &ending->totals);
    return exit_status(options, history, ending);
}

static int execute(const Session *session, const Plan *plan, History *history, GError **error)
{
    const Options *options = session->options;
    g_autoptr(GPtrArray) args = words_new();
    words_add_all(args, (const char **)options->words);
    words_add(args, "--");
    words_add_all(args, (const char **)options->operands);
    Listener listener = progress_listener(options->verbose);
    EngineRequest request = {plan,      history,  words_lend(args), session->resume,
                             &listener, interrupt};
    Ending ending = options->run.slurm ? run_on_slurm(&request, error) : run_here(&request, error);
    g_autofree char *output_dir = ending.output_dir;
    progress_clear();
    if (!output_dir)
        return EXIT_WORK;
    /* A task's results are reported with those of the whole run. */
    if (options->run.share.tasks)
        return ending.state == RUN_DONE ? EXIT_DONE : EXIT_INTERRUPTED;
    return conclude(options, plan, history, &ending, error);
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
        return dry_run_print(stdout, plan, error) ? EXIT_DONE : EXIT_INPUT;
    session_catch_signals();
    g_autoptr(History) history = history_open(
        session->history, plan->options->share.tasks ? HISTORY_SHARE : HISTORY_WRITE, error);
    return history ? execute(session, plan, history, error) : EXIT_WORK;
}

int session_run(const Session *session, GError **error)
{
    const Options *options = session->options;
    RunConfig settings = options->run;
    g_autoptr(Spec) spec =
        output_format_for_show(options->format, false, error) &&
                (settings.share.tasks || upload_check(options, error))
            ? spec_load_for_command(options, session->history, session->kept_files, error)
            : NULL;
    if (!spec)
        return EXIT_INPUT;
    print_warnings(spec->warnings);
    g_autoptr(Plan) plan = plan_new(spec, &settings, error);
    return plan && run_output_check(plan, &(RunOutput){options->format, options->output}, error) &&
                   (!session->inputs || pins_restore(plan->pins, session->inputs, error))
               ? run_plan(session, plan, error)
               : EXIT_INPUT;
}

int session_detach(const char *const *args, GError **error)
{
    int64_t run = detach_detached(args, error);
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

bool upload_check(const Options *options, GError **error)
{
    if (!options->upload)
        return true;
    if (!g_regex_match_simple("^gs://[^/]", options->upload, G_REGEX_RAW, 0))
        return fail_input(error, "--upload: wants gs://BUCKET/PATH, not '%s'", options->upload);
    g_autofree char *program = g_find_program_in_path("gsutil");
    return program || options->run.dry_run ||
           fail_input(error, "--upload: cannot find gsutil (it comes with the Google Cloud CLI)");
}

void upload_folder(const Options *options, const char *dir, const Cancel *cancel)
{
    if (!options->upload)
        return;
    const char *const argv[] = {"gsutil", "cp", "-r", dir, options->upload, NULL};
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = argv, .cancel = cancel});
    if (child_succeeded(child)) {
        command_note("uploaded %s to %s", dir, options->upload);
        return;
    }
    g_autofree char *cause = child_explain(child);
    g_autofree char *command = text_join_words(argv);
    command_note("the upload failed: %s", cause);
    command_note("nothing is lost; to try again: %s", command);
}
