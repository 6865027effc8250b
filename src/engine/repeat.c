/* The policy of a run that does not race: every trial gets the same number of samples.
 *
 * With several turns, the configs of a problem form a group that takes its samples in rounds, so
 * that a drift of the machine affects them alike. A group begins once all the problem's trials that
 * the source has given are built, or enough of them to fill it. */
#include "engine/pipeline.h"
#include "engine/policy.h"
#include "runner/kernel_launch.h"

/* Each turn of a kernel ends with a check, which on large arrays costs as much as a few launches.
 */
enum { LEAST_SAMPLES_OF_LARGE_TURN = 5 };

typedef struct {
    uint64_t problem; /* This comes first, because it is the key. */
    int expected;     /* how many trials have yet to enter or be withdrawn */
    GQueue waiting;   /* of Trial: those that wait for the next group */
    GPtrArray *out;   /* of Trial: the members that have yet to take their turn of this round */
    GQueue back;      /* of Trial: the members that have, the latest first */
    bool pending;     /* It is in RepeatPolicy.pending. */
} ProblemTurns;

typedef struct {
    Policy policy;
    RepeatRules rules;
    GHashTable *problems; /* a set of ProblemTurns: those that have trials under way */
    GQueue pending;       /* of ProblemTurns: those that may begin a round */
} RepeatPolicy;

static void problem_turns_free(void *data)
{
    ProblemTurns *turns = data;
    g_queue_clear(&turns->waiting);
    g_queue_clear(&turns->back);
    g_ptr_array_unref(turns->out);
    g_free(turns);
}

/* Returns false if the trial needs no more samples, and is now finished. */
static bool lacks_samples(RepeatPolicy *self, Trial *trial)
{
    /* A reused trial comes with its stage in another run, which means nothing without finals. */
    if (!self->rules.keeps_stages)
        trial->stage = STAGE_MEASURED;
    if (trial->status == STATUS_OK && trial->count < self->rules.count)
        return true;
    pipeline_finish(self->policy.pipeline, trial);
    return false;
}

static void queue_turn(RepeatPolicy *self, Trial *trial)
{
    int a_turn = (self->rules.count + self->rules.turns - 1) / self->rules.turns;
    if (trial->plan->spec->kernel && kernel_launch_is_large(trial->plan, trial->point))
        a_turn = MAX(a_turn, LEAST_SAMPLES_OF_LARGE_TURN);
    int samples = MIN(self->rules.count - trial->count, a_turn);
    pipeline_queue_job(self->policy.pipeline,
                       (Job){.trial = trial, .phase = PHASE_SAMPLE, .samples = samples});
}

static void advance_alone(Policy *policy, Trial *trial)
{
    if (lacks_samples((RepeatPolicy *)policy, trial))
        queue_turn((RepeatPolicy *)policy, trial);
}

/* Returns the trial's problem, and queues it for `proceed`. */
static ProblemTurns *touch(RepeatPolicy *self, const Trial *trial)
{
    ProblemTurns *turns = g_hash_table_lookup(self->problems, &trial->problem);
    if (!turns) {
        turns = g_new(ProblemTurns, 1);
        *turns = (ProblemTurns){.problem = trial->problem, .out = g_ptr_array_new()};
        g_hash_table_add(self->problems, turns);
    }
    if (!turns->pending)
        g_queue_push_tail(&self->pending, turns);
    turns->pending = true;
    return turns;
}

static void expect(Policy *policy, const Trial *trial)
{
    touch((RepeatPolicy *)policy, trial)->expected++;
}

/* A member is withdrawn when the time is spent, and enters again when its device has died. */
static void withdraw(Policy *policy, const Trial *trial)
{
    ProblemTurns *turns = touch((RepeatPolicy *)policy, trial);
    if (!g_ptr_array_remove_fast(turns->out, (Trial *)trial))
        turns->expected--;
    g_assert(turns->expected >= 0);
}

static void enter(Policy *policy, Trial *trial)
{
    RepeatPolicy *self = (RepeatPolicy *)policy;
    ProblemTurns *turns = touch(self, trial);
    withdraw(policy, trial);
    if (lacks_samples(self, trial))
        g_queue_push_tail(&turns->waiting, trial);
}

static void observe(Policy *policy, Trial *trial)
{
    RepeatPolicy *self = (RepeatPolicy *)policy;
    ProblemTurns *turns = touch(self, trial);
    g_ptr_array_remove_fast(turns->out, trial);
    if (lacks_samples(self, trial))
        g_queue_push_head(&turns->back, trial);
}

/* The job of a trial that has begun goes to the head of its device's queue. So the member that was
 * last in one round is first in the next, if it is queued last. */
static void begin_round(RepeatPolicy *self, ProblemTurns *turns)
{
    guint most = (guint)self->rules.group;
    bool begins_group = !turns->back.length && (!turns->expected || turns->waiting.length >= most);
    while (begins_group && turns->waiting.length && turns->back.length < most)
        g_queue_push_head(&turns->back, g_queue_pop_head(&turns->waiting));
    for (Trial *trial; (trial = g_queue_pop_tail(&turns->back));) {
        g_ptr_array_add(turns->out, trial);
        queue_turn(self, trial);
    }
}

static void proceed(Policy *policy)
{
    RepeatPolicy *self = (RepeatPolicy *)policy;
    for (ProblemTurns *turns; (turns = g_queue_pop_head(&self->pending));) {
        turns->pending = false;
        if (!turns->out->len)
            begin_round(self, turns);
        if (!turns->out->len && !turns->expected)
            g_hash_table_remove(self->problems, turns);
    }
}

static void repeat_free(Policy *policy)
{
    RepeatPolicy *self = (RepeatPolicy *)policy;
    g_queue_clear(&self->pending);
    g_hash_table_unref(self->problems);
    g_free(self);
}

Policy *repeat_policy_new(RepeatRules rules)
{
    static const PolicyOps alone = {
        .enter = advance_alone, .observe = advance_alone, .free = repeat_free};
    static const PolicyOps in_turns = {.enter = enter,
                                       .observe = observe,
                                       .free = repeat_free,
                                       .expect = expect,
                                       .withdraw = withdraw,
                                       .proceed = proceed};
    RepeatPolicy *self = g_new(RepeatPolicy, 1);
    *self = (RepeatPolicy){
        .policy.ops = rules.turns > 1 ? &in_turns : &alone,
        .rules = rules,
        .problems = g_hash_table_new_full(g_int64_hash, g_int64_equal, problem_turns_free, NULL),
    };
    return &self->policy;
}
