#include "engine/pipeline.h"

Pipeline *pipeline_new(const Plan *plan, Journal *journal, const Past *past)
{
    int slots = (int)plan->devices->len;
    g_autofree const char **models = g_new(const char *, slots);
    for (int slot = 0; slot < slots; slot++)
        models[slot] = plan_device(plan, slot)->model;
    Pipeline *self = g_new(Pipeline, 1);
    *self = (Pipeline){
        .plan = plan,
        .journal = journal,
        .past = past,
        .candidates = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)candidate_free, NULL),
        .builds = builds_new(plan),
        .dispatch = dispatch_new(models, slots),
        .health = health_new(slots),
    };
    return self;
}

void pipeline_free(Pipeline *self)
{
    health_free(self->health);
    dispatch_free(self->dispatch);
    builds_free(self->builds);
    g_hash_table_unref(self->candidates);
    g_clear_error(&self->error);
    g_free(self);
}

static void finish(Pipeline *self, Candidate *candidate)
{
    if (candidate->status == STATUS_OK)
        candidate->reuse_key =
            past_reuse_key(self->past, candidate,
                           candidate->model ? candidate->model : plan_device(self->plan, 0)->model);
    journal_add_results(self->journal, candidate);
    g_hash_table_remove(self->candidates, candidate);
}

/* Whatever has just happened to a candidate, this decides what comes next. */
static void advance(Pipeline *self, Candidate *candidate)
{
    int repeat = self->plan->options->repeat;
    int lacking = (repeat ? repeat : self->plan->sampler->usual_count) - candidate->count;
    if (candidate->status != STATUS_OK || lacking <= 0)
        finish(self, candidate);
    else
        dispatch_add(self->dispatch, (Job){candidate, PHASE_SAMPLE, lacking});
}

static void skip_too_wide(Pipeline *self, Candidate *candidate)
{
    g_autofree char *why = g_strdup_printf("it needs %d devices of one model, and the run has %d",
                                           candidate->width, dispatch_widest(self->dispatch));
    candidate_fail(candidate, STATUS_SKIPPED, why);
    advance(self, candidate);
}

static void recall_attempts(Pipeline *self, Candidate *candidate)
{
    g_autoptr(GPtrArray) attempts =
        past_attempts(self->past, candidate, self->error ? NULL : &self->error);
    for (guint i = 0; attempts && i < attempts->len; i++) {
        if (candidate->reused_from)
            journal_add_attempt(self->journal, candidate, attempts->pdata[i]);
        candidate_absorb(candidate, attempts->pdata[i], self->plan->sampler->takes_count);
    }
}

/* `shared` is NULL if nothing is built. */
static void make_ready(Pipeline *self, Candidate *candidate, const SharedBuild *shared)
{
    candidate->build_id = shared ? shared->id : 0;
    candidate->build = shared ? shared->build : NULL;
    if (shared && shared->build->status != STATUS_BUILT)
        candidate_fail(candidate, shared->build->status, shared->build->error);
    else if (self->plan->options->build_only)
        candidate->status = STATUS_BUILT;
    else
        recall_attempts(self, candidate);
    advance(self, candidate);
}

void pipeline_admit(Pipeline *self, Candidate *candidate)
{
    dispatch_expect(self->dispatch, candidate->problem);
    const Outcome *outcome = past_outcome(self->past, candidate);
    if (outcome) {
        journal_count_outcome(self->journal, outcome);
        candidate_free(candidate);
        return;
    }
    g_hash_table_add(self->candidates, candidate);
    if (candidate->width > 1 && !self->plan->options->build_only &&
        candidate->width > dispatch_widest(self->dispatch)) {
        skip_too_wide(self, candidate);
        return;
    }
    SharedBuild *shared = self->plan->recipe ? builds_find(self->builds, candidate) : NULL;
    if (shared && !shared->build)
        g_queue_push_tail(&shared->waiting, candidate);
    else
        make_ready(self, candidate, shared);
}

static void take_build(Pipeline *self, Task *task)
{
    journal_add_inputs(self->journal, self->plan->pins);
    int64_t id = journal_add_build(self->journal, task->build);
    builds_finish(self->builds, task->shared, g_steal_pointer(&task->build), id);
    for (Candidate *candidate; (candidate = g_queue_pop_head(&task->shared->waiting));)
        make_ready(self, candidate, task->shared);
}

static void blame_suspects(Pipeline *self, int slot)
{
    for (Candidate *candidate; (candidate = health_take_suspect(self->health, slot));)
        advance(self, candidate);
}

static void retire(Pipeline *self, int slot, const Attempt *probe)
{
    const char *name = plan_device(self->plan, slot)->name;
    g_autofree char *fact = g_strconcat("retired ", name, NULL);
    g_autofree char *text = g_strdup_printf(
        "%s is retired, and its work moves: a point that ran before now fails on it (%s)", name,
        probe->error);
    journal_add_event(self->journal, fact, text);
    dispatch_retire(self->dispatch, slot);
    for (Candidate *candidate; (candidate = health_take_suspect(self->health, slot));) {
        candidate_reset(candidate);
        advance(self, candidate);
    }
}

static void take_attempt(Pipeline *self, Task *task)
{
    Candidate *candidate = task->job.candidate;
    int slot = task->slots[0];
    bool probed = candidate == health_canary(self->health, slot);
    bool worked = task->attempt->status == STATUS_OK;
    bool has_others = dispatch_live_slots(self->dispatch) > 1;
    if (worked)
        health_note_success(self->health, slot, candidate);
    if (probed && !worked && has_others)
        retire(self, slot, task->attempt);
    if (probed || worked)
        blame_suspects(self, slot);
    if (probed)
        return;

    journal_add_attempt(self->journal, candidate, task->attempt);
    candidate_absorb(candidate, task->attempt, self->plan->sampler->takes_count);
    candidate->model = plan_device(self->plan, slot)->model;
    if (!worked && candidate->status != STATUS_WRONG && has_others && candidate->width == 1)
        health_suspect(self->health, slot, candidate);
    else
        advance(self, candidate);
}

void pipeline_take_task(Pipeline *self, Task *task)
{
    for (int i = 0; !task->shared && i < task->job.candidate->width; i++)
        dispatch_set_busy(self->dispatch, task->slots[i], false);
    if (task->error && !self->error)
        self->error = g_steal_pointer(&task->error);
    else if (task->build)
        take_build(self, task);
    else if (task->attempt)
        take_attempt(self, task);
}

static bool next_probe(Pipeline *self, bool last_call, Job *job, int *slots)
{
    for (int slot = 0; slot < (int)self->plan->devices->len; slot++) {
        HealthAdvice advice = dispatch_is_free(self->dispatch, slot)
                                  ? health_advise(self->health, slot, last_call)
                                  : HEALTH_WAIT;
        if (advice == HEALTH_BLAME)
            blame_suspects(self, slot);
        if (advice == HEALTH_PROBE) {
            *job = (Job){health_canary(self->health, slot), PHASE_WARM_UP, 1};
            dispatch_set_busy(self->dispatch, slots[0] = slot, true);
            return true;
        }
    }
    return false;
}

bool pipeline_next_job(Pipeline *self, bool last_call, Job *job, int *slots)
{
    if (next_probe(self, false, job, slots) || dispatch_next(self->dispatch, job, slots))
        return true;
    while (last_call && dispatch_next_hopeless(self->dispatch, job))
        skip_too_wide(self, job->candidate);
    return last_call && next_probe(self, true, job, slots);
}
