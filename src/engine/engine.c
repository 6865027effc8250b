#include "engine/engine.h"

#include <inttypes.h>
#include <pthread.h>

#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"
#include "build/cache.h"
#include "build/depends.h"
#include "db/steering.h"
#include "engine/identity.h"
#include "engine/racing.h"
#include "engine/run_metadata.h"
#include "engine/scheduler.h"
#include "engine/source_baseline.h"
#include "engine/source_pairs.h"
#include "plan/preflight.h"

/* A listed point of a run that races gets a time as good as the race would have given it. */
enum { SAMPLES_IN_PLACE_OF_RACE = 5 };
/* A kernel is checked anew in each turn of --repeat, so it takes several samples in one. */
enum { MOST_KERNEL_TURNS = 10 };
/* So many configs take turns with each other. A worker keeps only a few kernels loaded, and a group
 * that has begun is finished even when the time budget is spent. */
enum { PROGRAM_GROUP = 256, KERNEL_GROUP = 24, BUDGETED_GROUP = 4 };

typedef struct {
    Run *run;
    char *output_dir;
} EngineRun;

struct Engine {
    EngineRun runs[MAX_RUNS];
    SchedulerParts parts;
    Resume *resume;
    EngineRequest request;   /* of an engine from engine_new */
    int64_t mesh_size;       /* -1 if it is not known */
    char *steering;          /* the history_steering_key at the beginning of this pass */
    GPtrArray *tries;        /* of StoredTry: those of this pass */
    GHashTable *challengers; /* the keys of their points */
    Choice choice;           /* what the run's own report ranks first */
    Lock *output_lock;
    pthread_t thread;
    RunState state;
    GError *error;
};

static Engine *engine_alloc(const Plan *plan, const Listener *listener, Cancel *cancel)
{
    Engine *engine = g_new0(Engine, 1);
    engine->parts.pipeline.plan = plan;
    engine->parts.pipeline.journal = journal_new(listener);
    engine->parts.cancel = cancel;
    return engine;
}

static void free_pass(Engine *engine)
{
    PipelineParts *parts = &engine->parts.pipeline;
    if (parts->policy)
        parts->policy->ops->free(parts->policy);
    parts->policy = NULL;
    g_clear_pointer(&parts->source, trial_source_free);
    g_clear_pointer(&engine->parts.last_source, trial_source_free);
    g_clear_pointer(&engine->resume, resume_free);
    g_clear_pointer(&engine->steering, g_free);
    g_clear_pointer(&engine->tries, g_ptr_array_unref);
    g_clear_pointer(&engine->challengers, g_hash_table_unref);
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    g_clear_pointer(&engine->parts.pools, thread_pools_free);
    free_pass(engine);
    journal_free(engine->parts.pipeline.journal);
    lock_free(engine->output_lock);
    for (EngineRun *run = engine->runs; run < engine->runs + MAX_RUNS; run++) {
        g_clear_pointer(&run->run, run_free);
        g_free(run->output_dir);
    }
    g_free(engine);
}

static bool start_pools(Engine *engine, int slots, GError **error)
{
    SchedulerParts *parts = &engine->parts;
    parts->pipeline.slots = slots;
    parts->pools = thread_pools_new(parts->pipeline.plan, slots, engine->runs[0].run->uuid,
                                    parts->cancel, error);
    return parts->pools != NULL;
}

/* Makes the output folder and its lock file, which also marks the folder as kbench's own. */
static Lock *open_output_dir(const Plan *plan, GError **error)
{
    g_autofree char *path = g_build_filename(plan->output_dir, OWN_FOLDER_MARK, NULL);
    return folder_make(plan->output_dir, error) ? lock_new(path, error) : NULL;
}

/* Two runs in one folder would read each other's files, so the later one gets a folder within. */
static bool claim_output_dir(Engine *engine, const Plan *plan, GError **error)
{
    EngineRun *run = &engine->runs[0];
    engine->output_lock = open_output_dir(plan, error);
    if (!engine->output_lock)
        return false;
    if (lock_try(engine->output_lock, LOCK_EXCLUSIVE)) {
        run->output_dir = g_strdup(plan->output_dir);
        return true;
    }
    run->output_dir = g_strdup_printf("%s/run-%.8s", plan->output_dir, run->run->uuid);
    return folder_make(run->output_dir, error);
}

static bool check_tags(const Plan *plan, GError **error)
{
    for (char **tag = plan->config->tags; tag && *tag; tag++) {
        if (!history_check_tag(*tag, error))
            return false;
    }
    return true;
}

static bool prepare_cache(const Plan *plan, GError **error)
{
    bool compiles = plan->spec->kernel || (plan->compile && !plan_runs_only(plan));
    if (compiles && !cache_prepare(plan->cache, error))
        return false;
    return !plan->compile || !plan_runs_only(plan) || preflight_prebuilt(plan, error);
}

static bool prepare(Engine *engine, const Plan *plan, GError **error)
{
    return check_tags(plan, error) &&
           preflight_mesh(plan, &engine->runs[0].run->progress.total, error) &&
           prepare_cache(plan, error) && claim_output_dir(engine, plan, error) &&
           start_pools(engine, (int)plan->devices->len, error);
}

static void pass_note(void *listener, const char *text)
{
    listener_note(listener, text);
}

/* Replaces the new run with the stored one, if their results could be ranked together. */
static bool load_stored_run(EngineRun *run, const EngineRequest *request, GError **error)
{
    g_autoptr(Run) now = g_steal_pointer(&run->run);
    run->run = history_get_run_with_inputs(request->history, request->resume, error);
    if (!run->run)
        return false;
    if (request->only_tries && run_state_is_live(run->run->state))
        return fail_input(error, "run %" PRId64 " is still running", request->resume);
    g_autoptr(GError) difference = NULL;
    Notes notes = {pass_note, (void *)request->listener};
    if (identity_resume(request->plan, request->history, run->run, now, &notes, &difference))
        return true;
    if (request->only_tries)
        return fail_input(error, "run %" PRId64 " can take no try: %s (undo that, or retune first)",
                          request->resume, difference->message);
    return fail_input(error,
                      "run %" PRId64 " cannot be resumed: %s (undo that, or start a new run)",
                      request->resume, difference->message);
}

/* The inputs are committed with the run, so that no crash can leave it without. */
static bool store_run(Engine *engine, const EngineRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    Run *run = engine->runs[0].run;
    Writer *writer = request->resume ? writer_reopen(request->history, request->resume, error)
                                     : writer_new(request->history, run, plan->spec->files, error);
    if (!writer)
        return false;
    journal_add_run(engine->parts.pipeline.journal, writer, &run->progress);
    if (request->has_grown && !writer_replace_spec_files(writer, plan->spec->files, error))
        return false;
    return identity_store(plan, run, writer, error) && writer_commit(writer, error);
}

static bool choose_source(Engine *engine, const EngineRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    const EngineRun *run = &engine->runs[0];
    TrialSource *source;
    if (request->points) {
        source = source_list_new(plan, run->output_dir, request->points);
    } else if (plan->config->cover) {
        source = source_cover_new(plan, run->output_dir, run->run, request->history, error);
    } else if (plan->method.by_problem) {
        /* A search shares the time budget among its problems by itself. */
        source = source_search_new(plan, run->output_dir, run->run, request->history, error);
    } else {
        source = source_grid_new(plan, run->output_dir);
        engine->parts.time_budget = plan->method.time_budget;
    }
    BaselineRequest baseline = {plan, run->output_dir, engine->parts.pipeline.journal,
                                engine->resume};
    bool is_new_ranking = !request->resume && !request->for_comparing;
    if (source && (!request->points || is_new_ranking))
        source = source_baseline_new(source, &baseline, error);
    if (!source)
        return false;
    engine->parts.pipeline.source = source;
    int64_t *total = &engine->parts.pipeline.journal->runs[0].progress.total;
    if (source->max_trials && (*total < 0 || source->max_trials < *total))
        *total = source->max_trials;
    return true;
}

static Policy *choose_policy(const Plan *plan, const Run *run, bool is_listed)
{
    if (plan->method.eliminates && !is_listed)
        return racing_policy_new(run_metadata_number(run, FACT_SEED));
    RepeatRules rules = {.count = plan->runner->usual_count,
                         .turns = 1,
                         .group = PROGRAM_GROUP,
                         .keeps_stages = plan->method.has_final};
    if (plan->method.races)
        rules.count = SAMPLES_IN_PLACE_OF_RACE;
    if (plan->config->repeat) {
        rules.count = plan->config->repeat;
        rules.turns = rules.count;
    }
    if (plan->runner->takes_count) {
        rules.turns = MIN(rules.turns, MOST_KERNEL_TURNS);
        rules.group = KERNEL_GROUP;
    }
    if (plan->method.time_budget > 0)
        rules.group = BUDGETED_GROUP;
    return repeat_policy_new(rules);
}

static bool add_last_stage(Engine *engine, const EngineRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    if (plan->config->build_only || (plan->split->plain && !plan->spec->kernel))
        return true;
    engine->choice.rank.metric = plan->config->report.metric;
    engine->choice.goal.most = plan->config->cover;
    WinnersRequest winners = {
        .plan = plan,
        .output_dir = engine->runs[0].output_dir,
        .history = request->history,
        .run = engine->runs[0].run->id,
        .choice = engine->choice.rank.metric || plan->config->cover ? &engine->choice : NULL,
        .holds_finals = plan->method.races || plan->method.has_final,
        .after_race = plan->method.eliminates && !request->points,
        /* A Slurm task sees too little of the mesh, so its coordinator looks instead. */
        .seeks_idle_params = !plan->config->share.tasks,
    };
    engine->parts.last_source = winners_new(&winners, &engine->parts.last_policy, error);
    return engine->parts.last_source != NULL;
}

static bool is_steered(void *data)
{
    Engine *engine = data;
    g_autofree char *now = history_steering_key(engine->request.history, engine->runs[0].run->id);
    return now && g_strcmp0(now, engine->steering) != 0;
}

/* The tries add to the run's progress so far. */
static bool begin_tries(Engine *engine, GError **error)
{
    const EngineRequest *request = &engine->request;
    const EngineRun *run = &engine->runs[0];
    SchedulerParts *parts = &engine->parts;
    JournalRun *counts = &parts->pipeline.journal->runs[0];
    counts->trials = MAX(counts->progress.total, counts->progress.finished);
    engine->challengers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    parts->pipeline.policy = choose_policy(request->plan, run->run, true);
    parts->pipeline.source =
        source_tries_new(request->plan, run->output_dir, request->history, run->run->id,
                         engine->tries, engine->challengers, error);
    WinnersRequest winners = {.plan = request->plan,
                              .output_dir = run->output_dir,
                              .history = request->history,
                              .run = run->run->id,
                              .holds_finals = !request->plan->config->profile,
                              .challengers = engine->challengers};
    if (parts->pipeline.source)
        parts->last_source = winners_new(&winners, &parts->last_policy, error);
    return parts->last_source != NULL;
}

static void mark_newcomers(Engine *engine, const Run *stored)
{
    const Plan *plan = engine->request.plan;
    if (!stored->ok || !(plan->method.races || plan->method.has_final) ||
        run_fact(engine->runs[0].run, FACT_NEWCOMERS))
        return;
    g_autofree char *first = g_strdup_printf("%" PRId64, stored->results);
    journal_set_fact(engine->parts.pipeline.journal, FACT_NEWCOMERS, first);
}

/* The source gives the finished trials again, so the totals are counted from nothing. A search
 * gives each problem's only as it comes to them, but the progress has them from the start. */
static bool begin_own_work(Engine *engine, GError **error)
{
    const EngineRequest *request = &engine->request;
    Run *run = engine->runs[0].run;
    g_autoptr(Run) stored = history_get_run(request->history, run->id, error);
    if (!stored)
        return false;
    GHashTable *facts = stored->facts;
    stored->facts = run->facts;
    run->facts = facts;
    JournalRun *counts = &engine->parts.pipeline.journal->runs[0];
    mark_newcomers(engine, stored);
    counts->trials = 0;
    counts->ahead = request->points ? 0 : resume_count_own(engine->resume);
    counts->progress.finished = counts->ahead;
    counts->totals = (Totals){0};
    counts->progress.total = engine->mesh_size;
    engine->parts.pipeline.policy = choose_policy(request->plan, run, request->points != NULL);
    return choose_source(engine, request, error) && add_last_stage(engine, request, error);
}

/* Tries come before the run's own work. A list of points is not steered. */
static bool begin_pass(Engine *engine, bool resumed, GError **error)
{
    const EngineRequest *request = &engine->request;
    SchedulerParts *parts = &engine->parts;
    int64_t run = engine->runs[0].run->id;
    free_pass(engine);
    engine->steering = history_steering_key(request->history, run);
    engine->tries =
        request->points ? stored_tries_new() : history_get_tries(request->history, run, error);
    if (!engine->tries)
        return false;
    engine->resume = resume_new(request->plan, request->history, run, resumed, error);
    if (!engine->resume)
        return false;
    parts->pipeline.resume = engine->resume;
    parts->time_budget = 0;
    parts->is_interlude = engine->tries->len || request->only_tries;
    parts->is_optional = request->only_tries && engine->runs[0].run->state == RUN_DONE;
    parts->is_steered = parts->is_interlude || request->points ? NULL : is_steered;
    parts->context = engine;
    Progress *progress = &parts->pipeline.journal->runs[0].progress;
    progress->builds_done = progress->builds_cached = 0;
    return parts->is_interlude ? begin_tries(engine, error) : begin_own_work(engine, error);
}

/* Returns RUN_RUNNING if another pass has been set up, and otherwise the state that the run is left
 * in. */
static RunState follow_pass(Engine *engine, GError **error)
{
    const EngineRequest *request = &engine->request;
    const Run *run = engine->runs[0].run;
    bool ok = history_remove_tries(request->history, engine->tries, error) &&
              begin_pass(engine, true, error);
    if (ok && (engine->tries->len || !request->only_tries))
        return RUN_RUNNING;
    RunState state = ok && run->state == RUN_DONE ? RUN_DONE : RUN_STOPPED;
    Journal *journal = engine->parts.pipeline.journal;
    journal->runs[0].progress.builds_done = journal->runs[0].progress.builds;
    journal_set_progress(journal, state, NULL);
    return state;
}

Engine *engine_new(const EngineRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    g_autoptr(Engine) engine = engine_alloc(plan, request->listener, request->cancel);
    EngineRun *run = &engine->runs[0];
    run->run = run_metadata_new(plan, request->args);
    run->run->config = g_strdup(request->config);
    if (request->for_comparing)
        run_set_fact(run->run, FACT_COMPARISON, run->run->uuid);
    if (request->resume && !load_stored_run(run, request, error))
        return NULL;
    if (!request->resume)
        identity_begin(plan, run->run, &(Notes){pass_note, (void *)request->listener});
    Progress before = run->run->progress;
    if (!prepare(engine, plan, error) || !store_run(engine, request, error))
        return NULL;
    engine->request = *request;
    engine->mesh_size = run->run->progress.total;
    Progress *progress = &engine->parts.pipeline.journal->runs[0].progress;
    progress->total = before.total;
    progress->finished = before.finished;
    if (!begin_pass(engine, request->resume, error))
        return NULL;
    if (!g_str_equal(run->output_dir, plan->output_dir)) {
        g_autofree char *note = g_strdup_printf(
            "another run is using the output folder, so this one writes to %s", run->output_dir);
        journal_set_note(engine->parts.pipeline.journal, note, true);
    }
    return g_steal_pointer(&engine);
}

Engine *engine_new_checks(const ChecksRequest *request, GError **error)
{
    const Plan *plan = request->plan;
    g_autoptr(Engine) engine = engine_alloc(plan, request->listener, request->cancel);
    EngineRun *run = &engine->runs[0];
    run->run = history_get_run(request->history, request->run, error);
    if (!run->run || !cache_prepare(plan->cache, error))
        return NULL;
    Writer *writer = writer_attach(request->history, request->run, error);
    if (!writer)
        return NULL;
    PipelineParts *parts = &engine->parts.pipeline;
    journal_add_run(parts->journal, writer, &run->run->progress);
    parts->journal->only_revises = true;
    tracker_start(plan->tracker);
    WinnersRequest winners = {.plan = plan,
                              .output_dir = plan->output_dir,
                              .history = request->history,
                              .run = request->run,
                              .choice = request->choice};
    parts->source = winners_new(&winners, &parts->policy, error);
    if (!parts->source || !start_pools(engine, (int)plan->devices->len, error))
        return NULL;
    return g_steal_pointer(&engine);
}

static bool check_one_device(const Plan *base, const Plan *other, GError **error)
{
    const Device *base_device = plan_device(base, 0);
    const Device *other_device = plan_device(other, 0);
    if (base->spec->devices.expr || other->spec->devices.expr)
        return fail_input(error,
                          "pairs are measured on one device, so a spec may not have `devices`");
    if (!g_str_equal(base_device->identity, other_device->identity))
        return fail_input(error, "pairs are measured on one device, but the runs need %s and %s",
                          base_device->name, other_device->name);
    return true;
}

/* The new run depends on the same files as the original. */
static bool store_rerun(Engine *engine, const PairsRequest *request, int index, GError **error)
{
    const Plan *plan = request->plans[index];
    const EngineRun *run = &engine->runs[index];
    g_autoptr(Lock) mark = open_output_dir(plan, error);
    if (!mark || (plan->spec->kernel && !cache_prepare(plan->cache, error)))
        return false;
    run->run->progress.total = source_pairs_count(engine->parts.pipeline.source, index);
    Writer *writer = writer_new(request->history, run->run, plan->spec->files, error);
    if (!writer)
        return false;
    journal_add_run(engine->parts.pipeline.journal, writer, &run->run->progress);
    return identity_store(plan, run->run, writer, error) && writer_commit(writer, error);
}

Engine *engine_new_pairs(const PairsRequest *request, GError **error)
{
    const Comparison *comparison = request->comparison;
    g_autoptr(Engine) engine = engine_alloc(request->plans[0], request->listener, request->cancel);
    PairedRun paired[MAX_RUNS];
    for (int i = 0; i < MAX_RUNS; i++) {
        const Plan *plan = request->plans[i];
        const Run *original = (i ? comparison->other : comparison->base)->table->run;
        EngineRun *run = &engine->runs[i];
        run->run = run_metadata_new_rerun(plan, original);
        run_set_fact(run->run, FACT_COMPARISON, engine->runs[0].run->uuid);
        run->output_dir = g_strdup_printf("%s/rerun-%.8s", plan->output_dir, run->run->uuid);
        paired[i] = (PairedRun){plan, run->output_dir};
    }
    PipelineParts *parts = &engine->parts.pipeline;
    parts->policy =
        interleave_policy_new(request->limits, comparison->threshold, comparison->ratios);
    parts->source = source_pairs_new(request->history, comparison, paired, request->only_doubtful,
                                     parts->policy, error);
    if (!parts->source || !check_one_device(request->plans[0], request->plans[1], error) ||
        !start_pools(engine, 1, error) || !store_rerun(engine, request, 0, error) ||
        !store_rerun(engine, request, 1, error))
        return NULL;
    return g_steal_pointer(&engine);
}

const Run *engine_run(const Engine *engine)
{
    return engine->runs[0].run;
}

const Run *engine_other_run(const Engine *engine)
{
    g_assert(engine->runs[1].run);
    return engine->runs[1].run;
}

const char *engine_output_dir(const Engine *engine)
{
    return engine->runs[0].output_dir;
}

static void *run_scheduler(void *data)
{
    Engine *engine = data;
    do {
        engine->state = scheduler_run(&engine->parts, &engine->error);
        if (engine->state == RUN_RUNNING && !engine->error)
            engine->state = follow_pass(engine, &engine->error);
    } while (engine->state == RUN_RUNNING && !engine->error);
    return NULL;
}

void engine_start(Engine *engine)
{
    if (pthread_create(&engine->thread, NULL, run_scheduler, engine) != 0)
        g_error("cannot start a thread");
}

RunState engine_wait(Engine *engine, Totals *totals, GError **error)
{
    pthread_join(engine->thread, NULL);
    *totals = engine->parts.pipeline.journal->runs[0].totals;
    if (engine->error)
        g_propagate_error(error, g_steal_pointer(&engine->error));
    return engine->state;
}
