#include "core/run.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "core/run_output.h"
#include "core/spec_load.h"
#include "db/attempts.h"
#include "db/results.h"
#include "engine/dry_run.h"
#include "engine/engine.h"
#include "engine/identity.h"
#include "export/formats.h"
#include "results/metrics.h"
#include "runner/runner.h"
#include "slurm/coordinator.h"

static Cancel *interrupt;

/* Ctrl-C cancels a Slurm job, but the end of a login session (SIGTERM) must not. */
static volatile sig_atomic_t terminated;

static void on_interrupt(int signal)
{
    int saved = errno;
    terminated = signal == SIGTERM;
    cancel_fire(interrupt);
    errno = saved;
}

Cancel *run_catch_signals(void)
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

static void pass_note(void *listener, const char *text)
{
    listener_note(listener, text);
}

Notes run_notes(const Listener *listener)
{
    return (Notes){pass_note, (void *)listener};
}

/* --upload copies the output folder to Google Cloud Storage, through gsutil. */
static bool check_upload(const RunConfig *config, GError **error)
{
    const char *destination = config->report.upload;
    if (!destination || config->share.tasks)
        return true;
    if (!g_regex_match_simple("^gs://[^/]", destination, G_REGEX_RAW, 0))
        return fail_input(error, "--upload: wants gs://BUCKET/PATH, not '%s'", destination);
    g_autofree char *program = g_find_program_in_path("gsutil");
    return program || config->dry_run ||
           fail_input(error, "--upload: cannot find gsutil (it comes with the Google Cloud CLI)");
}

/* A failure is usually only a note, because the files are still here. */
static bool upload(const RunRequest *request, const char *dir, GError **error)
{
    const char *destination = request->config->report.upload;
    if (!destination)
        return true;
    Notes notes = run_notes(request->listener);
    const char *const argv[] = {"gsutil", "cp", "-r", dir, destination, NULL};
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = argv, .cancel = interrupt});
    if (child_succeeded(child)) {
        notes_add(&notes, "uploaded %s to %s", dir, destination);
        return true;
    }
    g_autofree char *cause = child_explain(child);
    g_autofree char *command = text_join_words(argv);
    if (request->unattended)
        return fail_work(error, "the upload failed: %s; to try again: %s", cause, command);
    notes_add(&notes, "the upload failed: %s", cause);
    notes_add(&notes, "nothing is lost; to try again: %s", command);
    return true;
}

/* How a run has ended. */
typedef struct {
    int64_t run;
    RunState state;
    Totals totals;
    char *output_dir; /* NULL if the run did not even begin */
} RunEnd;

static void note_summary(const Listener *listener, const RunEnd *end)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "run %" PRId64 " %s: %" PRId64 " ok, %" PRId64 " failed", end->run,
                    end->state == RUN_DONE ? "is done" : "was stopped", end->totals.ok,
                    end->totals.failed);
    if (end->totals.skipped)
        g_string_append_printf(line, ", %" PRId64 " skipped", end->totals.skipped);
    if (end->state != RUN_DONE)
        g_string_append_printf(line, "; finish it with `kbench resume %" PRId64 "`", end->run);
    listener_note(listener, line->str);
}

static int exit_status(const RunConfig *config, History *history, const RunEnd *end)
{
    const Totals *totals = &end->totals;
    if (end->state != RUN_DONE)
        return EXIT_INTERRUPTED;
    if (!totals->failed || !config->report.strict)
        return (totals->failed || totals->skipped) && !totals->ok ? EXIT_WORK : EXIT_DONE;
    /* The point may have failed in a Slurm task, or before a resume. */
    int status = totals->first_failure ? totals->first_failure
                                       : history_first_exit_status(history, end->run);
    return status ? status : EXIT_WORK;
}

static RunEnd measure_here(const RunRequest *request, const EngineRequest *engine_request,
                           GError **error)
{
    g_autoptr(Engine) engine = engine_new(engine_request, error);
    if (!engine)
        return (RunEnd){0};
    RunEnd end = {.run = engine_run(engine)->id, .output_dir = g_strdup(engine_output_dir(engine))};
    if (request->on_start)
        request->on_start(end.run);
    engine_start(engine);
    end.state = engine_wait(engine, &end.totals, error);
    return end;
}

static RunEnd measure_on_slurm(const RunRequest *request, const EngineRequest *engine_request,
                               GError **error)
{
    g_autoptr(SlurmCoordinator) coordinator = slurm_coordinator_new(engine_request, error);
    if (!coordinator)
        return (RunEnd){0};
    const Run *run = slurm_coordinator_run(coordinator);
    RunEnd end = {.run = run->id, .output_dir = g_strdup(engine_request->plan->output_dir)};
    if (request->on_start)
        request->on_start(end.run);
    Notes notes = run_notes(request->listener);
    notes_add(&notes, "run %" PRId64 " is with Slurm; its tasks write to %s", run->id,
              run_fact(run, FACT_SLURM));
    end.state = slurm_coordinator_follow(coordinator, &terminated, &end.totals, error);
    return end;
}

static RunOutput output_of(const RunConfig *config)
{
    return (RunOutput){config->report.format, config->report.output};
}

/* The file is still open, so all its runs can be saved. */
static int rescue_history(History *history, const RunEnd *end, GError **error)
{
    g_autofree char *copy = g_strdup_printf("%s/history-%08x.db", end->output_dir, g_random_int());
    g_clear_error(error);
    bool saved = folder_make(end->output_dir, error) && history_save_copy(history, copy, error);
    if (saved)
        fail_work(error, "it is saved as %s; go on with `kbench resume %" PRId64 " --db %s`", copy,
                  end->run, copy);
    fail_within(error, "run %" PRId64 " stopped: %s was deleted or replaced during the run",
                end->run, history_path(history));
    return EXIT_WORK;
}

static void note_unmoved_tags(const RunRequest *request, History *history, const RunEnd *end)
{
    Notes notes = run_notes(request->listener);
    for (char **tag = request->config->tags; tag && *tag && !end->totals.ok; tag++) {
        int64_t holder = history_find_run(history, *tag, NULL);
        if (holder && holder != end->run)
            notes_add(&notes, "%s stays on run %" PRId64 ", because no point of this run succeeded",
                      *tag, holder);
    }
}

static void note_absent_metrics(const Notes *notes, const Spec *spec, History *history, int64_t run)
{
    g_autoptr(Table) table = spec->metrics ? history_load_table(history, run, NULL) : NULL;
    for (guint i = 0; table && i < spec->metrics->len; i++) {
        const MetricFormula *metric = &g_array_index(spec->metrics, MetricFormula, i);
        g_autofree char *cause = table_find_metric(table, metric->name) >= 0
                                     ? NULL
                                     : metrics_explain_absence(metric->formula.expr, spec, table);
        if (cause)
            notes_add(notes, "%s: no result has %s: %s", metric->formula.where, metric->name,
                      cause);
    }
}

/* A constraint that no result could be tested against most likely has a mistyped name. */
static void note_untested_constraints(const Notes *notes, const Spec *spec, History *history,
                                      int64_t run)
{
    const GArray *constraints = spec->tuning->constraints;
    g_autoptr(Table) table = constraints ? history_load_table(history, run, NULL) : NULL;
    for (guint i = 0; table && i < constraints->len; i++) {
        const Formula *formula = &g_array_index(constraints, Constraint, i).formula;
        g_autofree char *cause = metrics_explain_absence(formula->expr, spec, table);
        if (cause)
            notes_add(notes, "%s: no result can be tested for %s: %s", formula->where,
                      expr_source(formula->expr), cause);
    }
}

/* The merged files are written even after an error, so that they hold what was measured. */
static int finish(const RunRequest *request, const Plan *plan, History *history, const RunEnd *end,
                  GError **error)
{
    Notes notes = run_notes(request->listener);
    RunOutput output = output_of(request->config);
    g_autoptr(GError) write_error = NULL;
    run_output_write(history, end->run, plan, end->output_dir, &output, &notes, &write_error);
    if (*error && history_is_lost(history))
        return rescue_history(history, end, error);
    if (*error) {
        fail_within(error, "run %" PRId64 " stopped, and can be resumed", end->run);
        return EXIT_WORK;
    }
    if (request->on_end && !request->on_end(request->config, history, end->run, error))
        return EXIT_WORK;
    if (write_error) {
        fail_work(error, "%s (the results are safe, as run %" PRId64 ")", write_error->message,
                  end->run);
        return EXIT_WORK;
    }
    if (request->only_tries)
        return EXIT_DONE;
    if (end->state == RUN_DONE && !upload(request, end->output_dir, error))
        return EXIT_WORK;
    note_absent_metrics(&notes, plan->spec, history, end->run);
    note_untested_constraints(&notes, plan->spec, history, end->run);
    note_unmoved_tags(request, history, end);
    note_summary(request->listener, end);
    return exit_status(request->config, history, end);
}

static int measure(const RunRequest *request, const Plan *plan, GError **error)
{
    const RunConfig *config = request->config;
    Cancel *cancel = run_catch_signals();
    HistoryMode mode = config->share.tasks ? HISTORY_SHARE : HISTORY_WRITE;
    g_autoptr(History) history = history_open(request->history, mode, error);
    if (!history)
        return EXIT_WORK;
    g_autofree char *stored = run_config_encode(config);
    EngineRequest engine_request = {
        .plan = plan,
        .history = history,
        .args = request->args,
        .config = stored,
        .resume = request->resume,
        .has_grown = request->has_grown,
        .only_tries = request->only_tries,
        .listener = request->listener,
        .cancel = cancel,
    };
    RunEnd end = config->slurm ? measure_on_slurm(request, &engine_request, error)
                               : measure_here(request, &engine_request, error);
    g_autofree char *output_dir = end.output_dir;
    if (!output_dir)
        return EXIT_WORK;
    /* A task's results are reported with those of the whole run. */
    if (config->share.tasks)
        return end.state == RUN_DONE ? EXIT_DONE : EXIT_INTERRUPTED;
    return finish(request, plan, history, &end, error);
}

static void note_hazards(const Listener *listener, const Plan *plan)
{
    if (plan->config->skip_clock_check || plan->config->build_only || plan_runs_nothing_here(plan))
        return;
    for (guint slot = 0; slot < plan->devices->len; slot++) {
        const Device *device = plan_device(plan, (int)slot);
        g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
        if (device->kind->list_hazards)
            device->kind->list_hazards(device->identity, false, sentences);
        for (guint i = 0; i < sentences->len; i++) {
            g_autofree char *note = g_strconcat(device->name, ": ", sentences->pdata[i], NULL);
            listener_note(listener, note);
        }
    }
}

static void note_warnings(const Listener *listener, const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        listener_note(listener, warnings->pdata[i]);
}

int run_execute(const RunRequest *request, GError **error)
{
    const RunConfig *config = request->config;
    if (!output_format_for_show(config->report.format, false, error) ||
        !check_upload(config, error))
        return EXIT_INPUT;
    g_autoptr(Spec) spec = spec_load_for_run(config, request->history, request->spec_files, error);
    if (!spec)
        return EXIT_INPUT;
    note_warnings(request->listener, spec->warnings);
    g_autoptr(Plan) plan = runner_make_plan(spec, config, error);
    RunOutput output = output_of(config);
    if (!plan || !run_output_check(plan, &output, error))
        return EXIT_INPUT;
    if (request->inputs && !identity_check_files(plan, request->inputs, error))
        return EXIT_INPUT;
    note_warnings(request->listener, plan->warnings);
    note_hazards(request->listener, plan);
    if (config->dry_run)
        return dry_run_print(request->out, plan, error) ? EXIT_DONE : EXIT_INPUT;
    return measure(request, plan, error);
}

bool run_clear_cache(const RunConfig *config, GError **error)
{
    if (config->run_only && !config->build_only)
        return fail_input(error, "--run-only needs the cache, so it takes no --clear-cache");
    g_autofree char *cache = cache_default_path(config->cache_dir);
    return config->dry_run || cache_clear(cache, error);
}

bool run_is_done_on_slurm(const Run *run)
{
    return run->state == RUN_DONE && run_fact(run, FACT_SLURM);
}

RunConfig *run_recall(History *history, const Run *run, GPtrArray **spec_files, GError **error)
{
    *spec_files = history_get_spec_files(history, run->id, error);
    if (!*spec_files)
        return NULL;
    if (!(*spec_files)->len) {
        fail_input(error, "run %" PRId64 " has no spec to measure from: it was imported", run->id);
        return NULL;
    }
    g_autoptr(RunConfig) config = run_config_of(run, error);
    if (config && access(config->dir, X_OK) != 0) {
        fail_input(error, "run %" PRId64 " was made in %s: %s", run->id, config->dir,
                   g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&config);
}

RunConfig *run_recall_to_resume(History *history, const Run *run, GPtrArray **spec_files,
                                GError **error)
{
    if (!run->rerun_of)
        return run_recall(history, run, spec_files, error);
    fail_input(error,
               "run %" PRId64
               " is half of a comparison, and cannot be resumed; repeat that command",
               run->id);
    return NULL;
}
