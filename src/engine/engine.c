#include "engine/engine.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "backends/backend.h"
#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/reaper.h"
#include "build/cache.h"
#include "build/depends.h"
#include "config.h"
#include "engine/scheduler.h"
#include "measure/meter.h"
#include "plan/preflight.h"

struct Engine {
    SchedulerParts parts;
    Run *run;
    Writer *writer;
    char *output_dir;
    Lock *output_lock;
    pthread_t thread;
    RunState state;
    GError *error;
};

/* Two runs in one folder would read each other's files, so the later one gets a folder within. */
static bool claim_output_dir(Engine *engine, GError **error)
{
    const char *dir = engine->parts.plan->output_dir;
    g_autofree char *path = g_build_filename(dir, INPUTS_OWN_FOLDER, NULL);
    if (!folder_make(dir, error) || !(engine->output_lock = lock_new(path, error)))
        return false;
    if (lock_try(engine->output_lock, LOCK_EXCLUSIVE)) {
        engine->output_dir = g_strdup(dir);
        return true;
    }
    engine->output_dir = g_strdup_printf("%s/run-%.8s", dir, engine->run->uuid);
    return folder_make(engine->output_dir, error);
}

static bool check_tags(const Plan *plan, GError **error)
{
    for (char **tag = plan->options->tags; tag && *tag; tag++) {
        if (!history_check_tag(*tag, error))
            return false;
    }
    return true;
}

static bool check_machine(const Plan *plan, GError **error)
{
    const RunConfig *options = plan->options;
    const Toolchain *toolchain = toolchain_for(plan->source);
    bool surely_cpu = plan_device(plan, 0)->is_cpu && toolchain && toolchain->device;
    return options->skip_clock_check || options->build_only || surely_cpu ||
           backends_check_clocks(error);
}

static bool prepare_cache(const Plan *plan, GError **error)
{
    bool compiles = plan->spec->kernel || (plan->compile && !plan_runs_only(plan));
    return (!compiles || cache_prepare(plan->cache, error)) &&
           (!plan->compile || !plan_runs_only(plan) || preflight_prebuilt(plan, error));
}

static bool prepare(Engine *engine, GError **error)
{
    const Plan *plan = engine->parts.plan;
    if (!check_tags(plan, error) || !preflight_mesh(plan, &engine->run->progress.total, error) ||
        !check_machine(plan, error) || !prepare_cache(plan, error) ||
        !claim_output_dir(engine, error) ||
        !pins_hold(plan->pins, (const char **)plan->sources, error) || !reaper_start(error))
        return false;
    engine->parts.pools = thread_pools_new(plan, engine->run->uuid, engine->parts.cancel, error);
    return engine->parts.pools != NULL;
}

static void open_journal(Engine *engine, const Listener *listener)
{
    const Plan *plan = engine->parts.plan;
    Journal *journal = journal_new(engine->writer, plan->spec, listener);
    engine->parts.journal = journal;
    journal->progress.total = engine->run->progress.total;
    journal->progress.elapsed = engine->run->progress.elapsed;
    memcpy(journal->progress.spent, engine->run->progress.spent, sizeof journal->progress.spent);
    if (!g_str_equal(engine->output_dir, plan->output_dir)) {
        g_autofree char *note = g_strdup_printf(
            "another run is using the output folder, so this one writes to %s", engine->output_dir);
        journal_set_note(journal, note);
    }
}

/* Puts the stored run in place of the one that was described afresh, if they can be one. */
static bool take_over(Engine *engine, const EngineRequest *request, GError **error)
{
    g_autoptr(Run) now = g_steal_pointer(&engine->run);
    engine->run = history_get_run(request->history, request->resume, error);
    g_autoptr(GHashTable) inputs =
        engine->run ? history_get_inputs(request->history, request->resume, error) : NULL;
    if (!inputs)
        return false;
    g_autoptr(GError) difference = NULL;
    if (pins_restore(request->plan->pins, inputs, &difference) &&
        facts_check_same(engine->run, now, &difference))
        return true;
    return fail_input(error,
                      "run %" PRId64 " cannot be resumed: %s (undo that, or start a new run)",
                      request->resume, difference->message);
}

static bool open_recorder(Engine *engine, const EngineRequest *request, GError **error)
{
    engine->writer = request->resume ? writer_reopen(request->history, request->resume, error)
                                     : writer_new(request->history, engine->run,
                                                  request->plan->spec->files, error);
    if (!engine->writer)
        return false;
    /* With the run itself, so that no crash can leave it without them. */
    for (const char *path, *digest; (path = pins_take_new(request->plan->pins, &digest));)
        writer_add_input(engine->writer, path, digest, NULL);
    return writer_commit(engine->writer, error);
}

static bool open_feed(Engine *engine, History *history, GError **error)
{
    const Plan *plan = engine->parts.plan;
    Proposer *proposer =
        plan->method.by_problem ? proposer_new(plan, engine->run, history, error) : NULL;
    if (plan->method.by_problem && !proposer)
        return false;
    int64_t most = proposer ? proposer_most_points(proposer) : -1,
            *total = &engine->run->progress.total;
    if (most >= 0 && (*total < 0 || most < *total))
        *total = most;
    engine->parts.source = trial_source_new(plan, engine->output_dir, proposer);
    engine->parts.seed = facts_number(engine->run, FACT_SEED);
    return true;
}

Engine *engine_new(const EngineRequest *request, GError **error)
{
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->parts = (SchedulerParts){.plan = request->plan, .cancel = request->cancel};
    engine->run = facts_describe_run(request->plan, request->args);
    if ((request->resume && !take_over(engine, request, error)) || !prepare(engine, error) ||
        !open_recorder(engine, request, error))
        return NULL;
    engine->parts.past =
        resume_new(request->plan, request->history, engine->run->id, request->resume, error);
    if (!engine->parts.past || !open_feed(engine, request->history, error))
        return NULL;
    open_journal(engine, request->listener);
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    g_clear_pointer(&engine->parts.pools, thread_pools_free);
    reaper_stop();
    g_clear_pointer(&engine->parts.source, trial_source_free);
    g_clear_pointer(&engine->parts.past, resume_free);
    g_clear_pointer(&engine->parts.journal, journal_free);
    g_clear_pointer(&engine->writer, writer_free);
    lock_free(engine->output_lock);
    g_free(engine->output_dir);
    g_clear_pointer(&engine->run, run_free);
    g_free(engine);
}

const Run *engine_run(const Engine *engine)
{
    return engine->run;
}

const char *engine_output_dir(const Engine *engine)
{
    return engine->output_dir;
}

static void *schedule(void *self)
{
    Engine *engine = self;
    engine->state = scheduler_run(&engine->parts, &engine->error);
    return NULL;
}

void engine_start(Engine *engine)
{
    if (pthread_create(&engine->thread, NULL, schedule, engine) != 0)
        g_error("cannot start a thread");
}

RunState engine_wait(Engine *engine, Totals *totals, GError **error)
{
    pthread_join(engine->thread, NULL);
    *totals = engine->parts.journal->totals;
    if (engine->error)
        g_propagate_error(error, g_steal_pointer(&engine->error));
    return engine->state;
}

/* Of the repository that holds the source, or else the spec. */
static char *find_commit(const Plan *plan)
{
    g_autofree char *dir =
        plan->source ? g_path_get_dirname(plan->source) : g_strdup(plan->spec->dir);
    g_autofree char *commit =
        child_ask((const char *[]){"git", "rev-parse", "--short", "HEAD", NULL}, dir);
    if (!commit)
        return NULL;
    g_autofree char *changes = child_ask(
        (const char *[]){"git", "--no-optional-locks", "status", "--porcelain", "-uno", NULL}, dir);
    return g_strconcat(commit, changes && *changes ? "+" : "", NULL);
}

static void add_facts(Run *run, const Plan *plan)
{
    g_autofree char *commit = find_commit(plan);
    g_autofree char *flags = plan->compile ? compile_command_describe(plan->compile) : NULL;
    run_set_fact(run, FACT_HOST, g_get_host_name());
    run_set_fact(run, FACT_CPU, device_cpu().model);
    run_set_fact(run, FACT_COMMIT, commit);
    run_set_fact(run, FACT_COMPILER, plan->compile ? plan->compile->compiler : NULL);
    run_set_fact(run, FACT_FLAGS, flags);
    run_set_fact(run, FACT_DEVICE, plan_device(plan, 0)->model);
    run_set_fact(run, FACT_DRIVER, plan_device(plan, 0)->driver);
    const Kernel *kernel = plan->spec->kernel;
    run_set_fact(run, FACT_MEASURE, kernel ? "kernel" : reader_for(&plan->spec->measure)->name);
    run_set_fact(run, FACT_CACHE, !kernel ? NULL : kernel->cold ? "cold" : "warm");
    run_set_fact(run, FACT_VERSION, PACKAGE_VERSION);
}

/* A resumed run reads these back, so that its search takes the same way. */
static void add_method(Run *run, const Plan *plan)
{
    const Method *method = &plan->method;
    g_autofree char *seed =
        method->seed ? g_strdup(method->seed) : g_strdup_printf("%u", g_random_int());
    if (method->races || method->by_problem)
        run_set_fact(run, FACT_SEED, seed);
    if (!method->by_problem)
        return;
    /* Enough to keep the pools busy; each one more is proposed knowing less. */
    int busy = MAX((int)plan->devices->len, plan->compile ? MIN(plan->build_jobs, 8) : 1);
    g_autofree char *lag =
        g_strdup_printf("%d", busy + (plan->compile && !plan_device(plan, 0)->is_cpu));
    run_set_fact(run, FACT_SEARCH, method->strategy);
    run_set_fact(run, FACT_LAG, lag);
}

static void replace_words(GStrv *words, const char *const *others)
{
    if (!others)
        return;
    g_strfreev(*words);
    *words = g_strdupv((char **)others);
}

Run *facts_describe_run(const Plan *plan, const char *const *args)
{
    Run *run = run_new();
    run->name = g_strdup(plan->spec->name);
    run->stem = g_strdup(plan->spec->stem);
    run->dir = g_strdup(plan->spec->work_dir);
    run->split = split_copy(plan->split);
    replace_words(&run->args, args);
    replace_words(&run->tags, (const char **)plan->options->tags);
    run->objective = g_strdup(plan->spec->tuning->objective.metric);
    run->maximise = plan->spec->tuning->objective.maximise;
    add_facts(run, plan);
    add_method(run, plan);
    return run;
}

bool facts_check_same(const Run *earlier, const Run *now, GError **error)
{
    static const char *const names[] = {FACT_COMPILER, FACT_FLAGS, FACT_DEVICE, NULL};
    for (const char *const *name = names; *name; name++) {
        const char *before = run_fact(earlier, *name), *after = run_fact(now, *name);
        if (g_strcmp0(before, after) != 0)
            return fail_input(error, "its %s changed from `%s` to `%s`", *name,
                              before ? before : "", after ? after : "");
    }
    return true;
}

uint64_t facts_number(const Run *run, const char *name)
{
    return run_fact(run, name) ? g_ascii_strtoull(run_fact(run, name), NULL, 10) : 0;
}
