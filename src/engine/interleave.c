/* One pair is measured at a time, and one job of it at a time. Each trial first has a warm-up, and
 * then they take turns as A B, B A, A B and so on, so a steady drift adds the same to both. All
 * jobs of a pair are in one lock group, so no other kbench gets the device between them. A trial
 * that fails misses its remaining turns, and the other goes on alone. */
#include "engine/interleave.h"

#include "engine/pipeline.h"
#include "runner/runner.h"

typedef struct {
    Policy policy;
    int rounds;
    int pairs_begun;
    bool has_pair;
    PairMember members[2];
    int turn; /* Turns 0 and 1 are the warm-ups, and each round has two more. */
} Interleave;

bool interleave_is_idle(const Policy *policy)
{
    return !((const Interleave *)policy)->has_pair;
}

void interleave_begin_pair(Policy *policy, const PairMember members[2], const char *note)
{
    Interleave *self = (Interleave *)policy;
    g_assert(!self->has_pair);
    self->has_pair = true;
    self->pairs_begun++;
    self->members[0] = members[0];
    self->members[1] = members[1];
    self->turn = 0;
    journal_add_note(policy->pipeline->journal, note);
}

static bool is_ready(const PairMember *member)
{
    return !member->trial || member->trial->state == TRIAL_READY;
}

/* Queues the next turn. Returns false if none is left. */
static bool take_turn(Interleave *self)
{
    while (self->turn < 2 * (1 + self->rounds)) {
        int round = self->turn / 2;
        int place = self->turn % 2;
        self->turn++;
        Trial *trial = self->members[round % 2 ? place : 1 - place].trial;
        if (!trial || trial->status != STATUS_OK)
            continue;
        pipeline_queue_job(self->policy.pipeline,
                           (Job){.trial = trial,
                                 .phase = round ? PHASE_SAMPLE : PHASE_WARM_UP,
                                 .samples = trial->plan->runner->usual_count,
                                 .lock_group = self->pairs_begun});
        return true;
    }
    return false;
}

static void proceed(Policy *policy)
{
    Interleave *self = (Interleave *)policy;
    if (!self->has_pair || !is_ready(&self->members[0]) || !is_ready(&self->members[1]))
        return;
    if (take_turn(self))
        return;
    for (const PairMember *member = self->members; member < self->members + 2; member++) {
        if (member->trial && member->is_reused)
            pipeline_record(policy->pipeline, member->trial, false);
        else if (member->trial)
            pipeline_finish(policy->pipeline, member->trial);
    }
    self->has_pair = false;
}

/* A comparison cannot be resumed, so the pair under way is recorded with the samples that it has.
 */
static void stop(Policy *policy)
{
    Interleave *self = (Interleave *)policy;
    for (int i = 0; self->has_pair && i < 2; i++) {
        Trial *trial = self->members[i].trial;
        if (trial && (trial->count || trial->status != STATUS_OK))
            pipeline_record(policy->pipeline, trial, false);
    }
}

/* The trial's state says that it is ready, and `proceed` looks at that. */
static void hold(G_GNUC_UNUSED Policy *policy, G_GNUC_UNUSED Trial *trial)
{
}

static void interleave_free(Policy *policy)
{
    g_free(policy);
}

Policy *interleave_policy_new(int rounds)
{
    static const PolicyOps ops = {
        .enter = hold, .observe = hold, .free = interleave_free, .proceed = proceed, .stop = stop};
    Interleave *self = g_new(Interleave, 1);
    *self = (Interleave){.policy.ops = &ops, .rounds = rounds};
    return &self->policy;
}
