#include "engine/engine.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/reaper.h"
#include "device/smi.h"
#include "engine/facts.h"
#include "engine/scheduler.h"
#include "engine/survey.h"
#include "toolchain/cache.h"
#include "toolchain/inputs.h"

struct Engine {
    SchedulerParts parts;
    Run *run;
    Recorder *recorder;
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
    const RunOptions *options = plan->options;
    const Toolchain *toolchain = toolchain_for(plan->source);
    bool surely_cpu = plan_device(plan, 0)->is_cpu && toolchain && toolchain->device;
    return options->skip_clock_check || options->build_only || surely_cpu ||
           smi_check_persistence(error);
}

static bool prepare_cache(const Plan *plan, GError **error)
{
    bool compiles = plan->spec->kernel || (plan->recipe && !plan_runs_only(plan));
    return (!compiles || cache_prepare(plan->cache, error)) &&
           (!plan->recipe || !plan_runs_only(plan) || survey_prebuilt(plan, error));
}

static bool prepare(Engine *engine, GError **error)
{
    const Plan *plan = engine->parts.plan;
    if (!check_tags(plan, error) || !survey_mesh(plan, &engine->run->progress.total, error) ||
        !check_machine(plan, error) || !prepare_cache(plan, error) ||
        !claim_output_dir(engine, error) ||
        !pins_hold(plan->pins, (const char **)plan->sources, error) || !reaper_start(error))
        return false;
    engine->parts.crew = crew_new(plan, engine->run->uuid, engine->parts.cancel, error);
    return engine->parts.crew != NULL;
}

static void open_journal(Engine *engine, const Listener *listener)
{
    const Plan *plan = engine->parts.plan;
    Journal *journal = journal_new(engine->recorder, plan->spec, listener);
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
    engine->recorder = request->resume ? recorder_reopen(request->history, request->resume, error)
                                       : recorder_new(request->history, engine->run,
                                                      request->plan->spec->files, error);
    if (!engine->recorder)
        return false;
    /* With the run itself, so that no crash can leave it without them. */
    for (const char *path, *digest; (path = pins_take_new(request->plan->pins, &digest));)
        recorder_add_input(engine->recorder, path, digest, NULL);
    return recorder_commit(engine->recorder, error);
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
    engine->parts.feed = feed_new(plan, engine->output_dir, proposer);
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
        past_new(request->plan, request->history, engine->run->id, request->resume, error);
    if (!engine->parts.past || !open_feed(engine, request->history, error))
        return NULL;
    open_journal(engine, request->listener);
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    g_clear_pointer(&engine->parts.crew, crew_free);
    reaper_stop();
    g_clear_pointer(&engine->parts.feed, feed_free);
    g_clear_pointer(&engine->parts.past, past_free);
    g_clear_pointer(&engine->parts.journal, journal_free);
    g_clear_pointer(&engine->recorder, recorder_free);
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
