/* Each problem has a Tournament (racing/tournament.h). Built trials enter it, its steps become jobs
 * of one sample each, and its standings become results.
 *
 * A leader is recorded early with FLAG_RACING, and revised after the final. That flag is all the
 * state that a race leaves in the history. After a resume, leaders and unrecorded trials enter
 * again with the samples that they have. */
#include "engine/racing.h"

#include "base/hash.h"
#include "engine/cutoff.h"
#include "engine/pipeline.h"
#include "racing/tournament.h"
#include "results/objective.h"
#include "runner/roofline.h"
#include "runner/runner.h"

typedef struct {
    uint64_t problem; /* This comes first, because it is the key. */
    Tournament *tournament;
    GPtrArray *input_ids; /* interned, in the order in which the tournament numbers the inputs */
    int expected;         /* how many trials have yet to enter or be withdrawn */
    GQueue reused;        /* of Trial: reused ones, which wait until a fresh one enters */
    bool has_fresh;
    bool closing; /* It closes once no trial is expected. */
    bool closed;
    bool pending; /* It is in Racing.pending. */
} ProblemRace;

typedef struct {
    Policy policy;
    uint64_t seed;
    GHashTable *races; /* a set of ProblemRace */
    GQueue pending;    /* of ProblemRace: those that may have new jobs or standings */
} Racing;

static void problem_race_free(void *data)
{
    ProblemRace *race = data;
    g_queue_clear(&race->reused);
    tournament_free(race->tournament);
    g_ptr_array_unref(race->input_ids);
    g_free(race);
}

/* Returns the problem's race, or NULL, and queues it for `proceed`. */
static ProblemRace *touch(Policy *policy, uint64_t problem)
{
    Racing *self = (Racing *)policy;
    ProblemRace *race = g_hash_table_lookup(self->races, &problem);
    if (race && !race->pending) {
        race->pending = true;
        g_queue_push_tail(&self->pending, race);
    }
    return race;
}

static void expect(Policy *policy, const Trial *trial)
{
    Racing *self = (Racing *)policy;
    const Plan *plan = trial->plan;
    if (!g_hash_table_contains(self->races, &trial->problem)) {
        /* A worker launches a kernel once by itself before it times it. */
        TournamentRules rules = {plan->spec->tuning->race, roofline_good_enough(plan, trial->point),
                                 !plan->runner->takes_count, hash_mix(self->seed, trial->problem)};
        ProblemRace race = {.problem = trial->problem,
                            .tournament = tournament_new(&rules),
                            .input_ids = g_ptr_array_new()};
        g_hash_table_add(self->races, g_memdup2(&race, sizeof race));
    }
    touch(policy, trial->problem)->expected++;
}

static void withdraw(Policy *policy, const Trial *trial)
{
    ProblemRace *race = touch(policy, trial->problem);
    g_assert(race->expected > 0);
    race->expected--;
}

static void inspect(G_GNUC_UNUSED Policy *policy, Trial *trial, const Attempt *attempt)
{
    if (attempt->status != STATUS_OK || trial_note_costs(trial, attempt))
        return;
    const char *objective = objective_name(trial->plan->spec->tuning->objective);
    g_autofree char *why = g_strdup_printf("it gave no %s to race by", objective);
    trial_fail(trial, STATUS_NO_RESULT, why);
}

/* Turns a GArray of InputCost into the tournament's form: a double for each known input. */
static GArray *number_inputs(ProblemRace *race, const GArray *by_id)
{
    GArray *costs = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < by_id->len; i++) {
        const InputCost *input = &g_array_index(by_id, InputCost, i);
        guint index = race->input_ids->len;
        if (!g_ptr_array_find(race->input_ids, input->input_id, &index))
            g_ptr_array_add(race->input_ids, (void *)input->input_id);
        while (costs->len <= index)
            g_array_append_vals(costs, &(double){NAN}, 1);
        g_array_index(costs, double, index) = input->cost;
    }
    return costs;
}

static void enter_tournament(ProblemRace *race, Trial *trial)
{
    trial->stage = STAGE_MEASURED;
    trial->readings_phase = PHASE_SAMPLE;
    tournament_enter(race->tournament, trial);
    for (guint i = 0; i < trial->costs->len; i++) {
        g_autoptr(GArray) costs = number_inputs(race, trial->costs->pdata[i]);
        tournament_add_earlier(race->tournament, trial, (double *)costs->data, (int)costs->len);
    }
}

/* Finishes a trial that has failed or been cut off. */
static void put_out(Policy *policy, Trial *trial)
{
    if (trial->was_cut_off) {
        trial->stage = STAGE_ELIMINATED;
        g_clear_pointer(&trial->reuse_key, g_free);
    }
    pipeline_finish(policy->pipeline, trial);
}

/* A trial that is reused from another run races only if a fresh one of its problem enters too.
 * Otherwise it keeps the stage that it had there. */
static void enter(Policy *policy, Trial *trial)
{
    withdraw(policy, trial);
    if (trial->status != STATUS_OK || trial->was_cut_off) {
        put_out(policy, trial);
        return;
    }
    ProblemRace *race = touch(policy, trial->problem);
    if (trial->reused_from)
        pipeline_record(policy->pipeline, trial, false);
    else
        race->has_fresh = true;
    g_queue_push_tail(&race->reused, trial);
    while (race->has_fresh && race->reused.length)
        enter_tournament(race, g_queue_pop_head(&race->reused));
}

static void observe(Policy *policy, Trial *trial)
{
    ProblemRace *race = touch(policy, trial->problem);
    if (trial->status != STATUS_OK || trial->was_cut_off) {
        tournament_fail(race->tournament, trial);
        put_out(policy, trial);
        return;
    }
    g_autoptr(GArray) costs = number_inputs(race, trial->last_costs);
    const double *by_input = (const double *)costs->data;
    if (trial->plan->runner->takes_count) {
        g_autofree double *warm_up = g_new(double, costs->len);
        for (guint i = 0; i < costs->len; i++)
            warm_up[i] = by_input[i] * trial->warm_up_ratio;
        tournament_note_warm_up(race->tournament, trial, warm_up, (int)costs->len);
    }
    tournament_observe(race->tournament, trial, by_input, (int)costs->len);
}

/* A config that is good enough, or that works and has a high priority, keeps the others from being
 * measured at all. So it must be known to be right by then. */
static bool needs_full_check(const Trial *trial)
{
    const Spec *spec = trial->plan->spec;
    return spec->kernel && !trial->fully_checked &&
           (spec->tuning->priority.expr || roofline_good_enough(trial->plan, trial->point) > 0);
}

static void queue_step(Policy *policy, Trial *trial, Phase phase)
{
    pipeline_queue_job(policy->pipeline, (Job){.trial = trial,
                                               .phase = phase,
                                               .samples = 1,
                                               .in_race = true,
                                               .full_check = needs_full_check(trial)});
}

/* Finalists are only compared on one device, so a final that loses its device begins again. */
static void retry(Policy *policy, Trial *trial)
{
    if (trial->job_phase == PHASE_FINAL)
        tournament_restart_final(touch(policy, trial->problem)->tournament);
    queue_step(policy, trial, trial->job_phase);
}

static void close_problem(Policy *policy, uint64_t problem)
{
    ProblemRace *race = touch(policy, problem);
    if (race)
        race->closing = true;
}

static void close_all(Policy *policy)
{
    GHashTableIter races;
    g_hash_table_iter_init(&races, ((Racing *)policy)->races);
    for (ProblemRace *race; g_hash_table_iter_next(&races, (void **)&race, NULL);)
        close_problem(policy, race->problem);
}

static void cut_short(Policy *policy)
{
    GHashTableIter races;
    g_hash_table_iter_init(&races, ((Racing *)policy)->races);
    for (ProblemRace *race; g_hash_table_iter_next(&races, (void **)&race, NULL);) {
        touch(policy, race->problem);
        race->closed = true;
        tournament_cut_short(race->tournament);
    }
}

static bool is_satisfied(const Policy *policy, uint64_t problem)
{
    const ProblemRace *race = g_hash_table_lookup(((const Racing *)policy)->races, &problem);
    return race && tournament_is_satisfied(race->tournament);
}

/* A config that has once run to its end is left to the race. */
static double find_cutoff(const Policy *policy, const Trial *trial)
{
    const ProblemRace *race = g_hash_table_lookup(((const Racing *)policy)->races, &trial->problem);
    const Trial *leader = tournament_leader(race->tournament);
    return leader && !trial->last_costs ? cutoff_ms(trial, leader) : 0;
}

static void take_standing(Policy *policy, Trial *trial, Standing standing)
{
    Pipeline *pipeline = policy->pipeline;
    TrialSource *source = pipeline->source;
    if (source->ops->satisfy && is_satisfied(policy, trial->problem))
        source->ops->satisfy(source, trial->problem);
    if (standing == STANDING_FINALIST)
        trial->stage = STAGE_FINALIST;
    if (standing == STANDING_ELIMINATED)
        trial->stage = STAGE_ELIMINATED;
    if (standing == STANDING_LEADS)
        pipeline_record(pipeline, trial, true);
    else if (standing == STANDING_LEFT_OUT)
        pipeline_leave_out(pipeline, trial);
    else
        pipeline_finish(pipeline, trial);
}

static void advance_race(Policy *policy, ProblemRace *race)
{
    if (race->closing && !race->expected && !race->closed) {
        race->closed = true;
        tournament_close(race->tournament);
    }
    while (race->closed && race->reused.length)
        take_standing(policy, g_queue_pop_head(&race->reused), STANDING_SURVIVED);
    void *trial;
    for (Phase phase; tournament_next(race->tournament, &trial, &phase);)
        queue_step(policy, trial, phase);
    for (Standing standing; tournament_take_standing(race->tournament, &trial, &standing);)
        take_standing(policy, trial, standing);
}

static void proceed(Policy *policy)
{
    for (ProblemRace *race; (race = g_queue_pop_head(&((Racing *)policy)->pending));) {
        race->pending = false;
        advance_race(policy, race);
    }
}

static void racing_free(Policy *policy)
{
    Racing *self = (Racing *)policy;
    g_queue_clear(&self->pending);
    g_hash_table_unref(self->races);
    g_free(self);
}

Policy *racing_policy_new(uint64_t seed)
{
    static const PolicyOps ops = {
        .enter = enter,
        .observe = observe,
        .free = racing_free,
        .expect = expect,
        .withdraw = withdraw,
        .inspect = inspect,
        .retry = retry,
        .close_problem = close_problem,
        .close_all = close_all,
        .cut_short = cut_short,
        .is_satisfied = is_satisfied,
        .cutoff_ms = find_cutoff,
        .proceed = proceed,
        .resumes_races = true,
    };
    Racing *self = g_new(Racing, 1);
    *self = (Racing){
        .policy.ops = &ops,
        .seed = seed,
        .races = g_hash_table_new_full(g_int64_hash, g_int64_equal, problem_race_free, NULL),
    };
    return &self->policy;
}
