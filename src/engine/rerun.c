#include "engine/rerun.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/reaper.h"
#include "base/units.h"
#include "build/depends.h"
#include "db/writer.h"
#include "engine/engine.h"
#include "engine/kept.h"
#include "runner/runner.h"

enum { SIDES = 2, USUAL_ROUNDS = 10 };

typedef struct {
    const Plan *plan;
    const Ranking *original;
    Kept *kept;
    Run *run;
    Writer *writer;
    char *output_dir;
    void *state; /* the sampler's */
} Side;

/* Points that are measured turn about. One is NULL if its run lacks it. */
typedef struct {
    KeptPoint *points[SIDES];
} Duel;

struct Rerun {
    RerunRequest request;
    Side sides[SIDES];
    GArray *duels;
    Lock *lock; /* the device's */
    double started;
};

static guint hash_duel(const void *data)
{
    const Duel *duel = data;
    return g_direct_hash(duel->points[0]) * 31 + g_direct_hash(duel->points[1]);
}

static gboolean same_duel(const void *a, const void *b)
{
    const Duel *x = a, *y = b;
    return x->points[0] == y->points[0] && x->points[1] == y->points[1];
}

/* The pairs of a benchmark's several inputs make one duel. */
static bool list_duels(Rerun *rerun, GError **error)
{
    const GArray *pairs = rerun->request.comparison->pairs;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(hash_duel, same_duel, g_free, NULL);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        Duel duel = {0};
        for (int s = 0; s < SIDES; s++) {
            guint32 row = s ? pair->new_row : pair->base_row;
            if (row != NO_ROW && !(duel.points[s] = kept_want(rerun->sides[s].kept, row, error)))
                return false;
        }
        if (g_hash_table_add(seen, g_memdup2(&duel, sizeof duel)))
            g_array_append_val(rerun->duels, duel);
    }
    return pairs->len || fail_input(error, "no result matches, so there is nothing to measure");
}

static bool choose_device(Rerun *rerun, GError **error)
{
    const Plan *base = rerun->sides[0].plan, *other = rerun->sides[1].plan;
    const Device *device = plan_device(base, 0), *rival = plan_device(other, 0);
    if (base->spec->devices.expr || other->spec->devices.expr)
        return fail_input(error,
                          "--rerun measures on one device, so a spec may not have `devices`");
    if (!g_str_equal(device->identity, rival->identity))
        return fail_input(error, "--rerun measures on one device, but the runs need %s and %s",
                          device->name, rival->name);
    return (rerun->lock = device_lock_new(device, error)) != NULL;
}

/* What it was built from is the original's; where it is measured is today's. */
static Run *describe_run(const Side *side)
{
    static const char *const built_with[] = {FACT_COMMIT, FACT_COMPILER, FACT_FLAGS, NULL};
    const Run *original = side->original->table->run;
    Run *run = facts_describe_run(side->plan, (const char **)original->args);
    for (const char *const *name = built_with; *name; name++) {
        g_hash_table_remove(run->facts, *name);
        run_set_fact(run, *name, run_fact(original, *name));
    }
    g_free(run->dir);
    run->dir = g_strdup(original->dir);
    run->rerun_of = g_strdup(original->uuid);
    run->progress.total = kept_count(side->kept);
    return run;
}

static bool prepare_folders(Side *side, GError **error)
{
    const Plan *plan = side->plan;
    g_autofree char *path = g_build_filename(plan->output_dir, INPUTS_OWN_FOLDER, NULL);
    g_autoptr(Lock) mark = folder_make(plan->output_dir, error) ? lock_new(path, error) : NULL;
    side->output_dir = g_strdup_printf("%s/rerun-%.8s", plan->output_dir, side->run->uuid);
    return mark && (!plan->spec->kernel || cache_prepare(plan->cache, error));
}

static bool open_recorder(Side *side, History *history, GError **error)
{
    if (!(side->writer = writer_new(history, side->run, side->plan->spec->files, error)))
        return false;
    GHashTableIter inputs;
    g_hash_table_iter_init(&inputs, kept_inputs(side->kept));
    for (void *path, *digest; g_hash_table_iter_next(&inputs, &path, &digest);)
        writer_add_input(side->writer, path, digest, NULL);
    return writer_commit(side->writer, error);
}

Rerun *rerun_new(const RerunRequest *request, GError **error)
{
    g_autoptr(Rerun) rerun = g_new0(Rerun, 1);
    rerun->request = *request;
    rerun->duels = g_array_new(false, false, sizeof(Duel));
    for (int s = 0; s < SIDES; s++) {
        Side *side = &rerun->sides[s];
        side->plan = request->plans[s];
        side->original = s ? request->comparison->other : request->comparison->base;
        if (!(side->kept = kept_new(request->history, side->original->table, side->plan, error)))
            return NULL;
    }
    if (!list_duels(rerun, error) || !choose_device(rerun, error) || !reaper_start(error))
        return NULL;
    for (Side *side = rerun->sides; side < rerun->sides + SIDES; side++) {
        side->run = describe_run(side);
        if (!prepare_folders(side, error) || !open_recorder(side, request->history, error))
            return NULL;
    }
    return g_steal_pointer(&rerun);
}

void rerun_free(Rerun *rerun)
{
    if (!rerun)
        return;
    for (Side *side = rerun->sides; side < rerun->sides + SIDES; side++) {
        if (side->state)
            side->plan->runner->close(side->state);
        g_clear_pointer(&side->writer, writer_free);
        g_clear_pointer(&side->run, run_free);
        g_clear_pointer(&side->kept, kept_free);
        g_free(side->output_dir);
    }
    reaper_stop();
    lock_free(rerun->lock);
    g_array_unref(rerun->duels);
    g_free(rerun);
}

int64_t rerun_id(const Rerun *rerun, int side)
{
    return rerun->sides[side].run->id;
}

static bool set_state(Rerun *rerun, RunState state, GError **error)
{
    for (Side *side = rerun->sides; side < rerun->sides + SIDES; side++) {
        side->run->progress.elapsed = clock_now() - rerun->started;
        if (!writer_set_progress(side->writer, state, &side->run->progress, NULL, error) ||
            !writer_commit(side->writer, error))
            return false;
    }
    return true;
}

/* What is asked of either run holds for both. */
static bool is_asked(Rerun *rerun, Request request)
{
    return writer_request(rerun->sides[0].writer) == request ||
           writer_request(rerun->sides[1].writer) == request;
}

static bool is_stopped(Rerun *rerun)
{
    if (is_asked(rerun, REQUEST_STOP))
        cancel_fire(rerun->request.cancel);
    return cancel_fired(rerun->request.cancel);
}

static bool sit_out_pause(Rerun *rerun, GError **error)
{
    if (is_asked(rerun, REQUEST_PAUSE) && !set_state(rerun, RUN_PAUSED, error))
        return false;
    while (is_asked(rerun, REQUEST_PAUSE) && !is_stopped(rerun))
        cancel_sleep(rerun->request.cancel, 0.1);
    return set_state(rerun, RUN_RUNNING, error);
}

static Attempt *take(Rerun *rerun, Side *side, const Trial *trial, Phase phase, GError **error)
{
    const Device *device = plan_device(side->plan, 0);
    SampleRequest request = {
        .point = trial->point,
        .binary = trial->build ? trial->build->path : NULL,
        .dir = trial->dir,
        .devices = &device,
        .device_count = 1,
        .phase = phase,
        .samples = side->plan->runner->usual_count,
        .cancel = rerun->request.cancel,
        .state = &side->state,
    };
    Attempt *attempt = side->plan->runner->take(side->plan, &request, error);
    if (attempt) {
        attempt->phase = phase;
        attempt->device = device->name;
    }
    return attempt;
}

/* False if the rerun cannot go on: it was stopped, or there is an `error`. */
static bool execute(Rerun *rerun, Side *side, KeptPoint *point, Phase phase, GError **error)
{
    if (!point || point->trial->status != STATUS_OK)
        return true;
    Trial *trial = point->trial;
    g_autoptr(Attempt) attempt = is_stopped(rerun) ? NULL : take(rerun, side, trial, phase, error);
    if (!attempt)
        return false;
    attempt->verified = point->verified;
    bool kept = writer_add_attempt(side->writer, trial->ref, trial->build_id, attempt, error) &&
                writer_commit(side->writer, error);
    if (phase != PHASE_WARM_UP || attempt->status != STATUS_OK)
        trial_absorb(trial, attempt, false);
    return kept;
}

static bool introduce(Side *side, KeptPoint *point, GError **error)
{
    if (!point || point->trial->dir)
        return true;
    Trial *trial = point->trial;
    trial->dir = plan_point_dir(side->plan, side->output_dir, trial->point, trial->position);
    side->run->progress.finished++;
    if (point->build && !(trial->build_id = writer_add_build(side->writer, point->build, error)))
        return false;
    return writer_commit(side->writer, error);
}

/* A warm-up of each, then A B, B A, A B and so on: a steady drift adds the same to both. */
static void alternate(Rerun *rerun, const Duel *duel, GError **error)
{
    int rounds = rerun->request.rounds ? rerun->request.rounds : USUAL_ROUNDS;
    for (int round = -1; round < rounds; round++) {
        for (int turn = 0; turn < SIDES; turn++) {
            int s = round % 2 ? 1 - turn : turn;
            Phase phase = round < 0 ? PHASE_WARM_UP : PHASE_SAMPLE;
            if (!execute(rerun, &rerun->sides[s], duel->points[s], phase, error))
                return;
        }
    }
}

typedef struct {
    Writer *writer;
    const KeptPoint *point;
} Sink;

static bool put_result(void *context, const Result *result, GError **error)
{
    const Sink *sink = context;
    return !kept_is_wanted(sink->point, result) || writer_put_result(sink->writer, result, error);
}

static bool conclude(Side *side, const KeptPoint *point, GError **error)
{
    return !point || (trial_each_result(point->trial, side->plan->spec, put_result,
                                        &(Sink){side->writer, point}, error) &&
                      writer_commit(side->writer, error));
}

static void announce(const Rerun *rerun, guint index)
{
    const Duel *duel = &g_array_index(rerun->duels, Duel, index);
    int s = !duel->points[0];
    g_autofree char *label =
        point_label(duel->points[s]->trial->point, rerun->sides[s].plan->spec->stem);
    g_autofree char *text =
        g_strdup_printf("measuring %u of %u again: %s", index + 1, rerun->duels->len, label);
    listener_note(rerun->request.listener, text);
}

/* The device is held throughout, so that no other work comes between the turns. */
static bool settle(Rerun *rerun, const Duel *duel, GError **error)
{
    Side *base = &rerun->sides[0], *other = &rerun->sides[1];
    if (!lock_take(rerun->lock, LOCK_EXCLUSIVE, rerun->request.cancel))
        return false;
    g_autoptr(GError) fault = NULL;
    if (introduce(base, duel->points[0], &fault) && introduce(other, duel->points[1], &fault))
        alternate(rerun, duel, &fault);
    lock_release(rerun->lock);
    GError **next = fault ? NULL : &fault;
    bool ok = conclude(base, duel->points[0], next) && conclude(other, duel->points[1], next);
    if (!fault)
        return ok && !cancel_fired(rerun->request.cancel);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

RunState rerun_measure(Rerun *rerun, GError **error)
{
    rerun->started = clock_now();
    bool going = true;
    for (guint i = 0; going && i < rerun->duels->len; i++) {
        announce(rerun, i);
        going = sit_out_pause(rerun, error) &&
                settle(rerun, &g_array_index(rerun->duels, Duel, i), error);
    }
    RunState state = going ? RUN_DONE : RUN_STOPPED;
    return set_state(rerun, state, *error ? NULL : error) ? state : RUN_STOPPED;
}
