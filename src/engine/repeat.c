/* The policy of a run that does not race: every trial gets the same number of samples. */
#include "engine/pipeline.h"
#include "engine/policy.h"

typedef struct {
    Policy policy;
    int count;
} RepeatPolicy;

static void advance(Policy *policy, Trial *trial)
{
    /* A reused trial comes with its stage in another run, which means nothing without a race. */
    trial->stage = STAGE_MEASURED;
    int lacking = ((RepeatPolicy *)policy)->count - trial->count;
    if (trial->status != STATUS_OK || lacking <= 0)
        pipeline_finish(policy->pipeline, trial);
    else
        pipeline_queue_job(policy->pipeline,
                           (Job){.trial = trial, .phase = PHASE_SAMPLE, .samples = lacking});
}

static void repeat_free(Policy *policy)
{
    g_free(policy);
}

Policy *repeat_policy_new(int count)
{
    static const PolicyOps ops = {.enter = advance, .observe = advance, .free = repeat_free};
    RepeatPolicy *self = g_new(RepeatPolicy, 1);
    *self = (RepeatPolicy){{.ops = &ops}, count};
    return &self->policy;
}
