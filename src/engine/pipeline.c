/* A trial is admitted from the source, and waits for its build, which it may share with others. It
 * then takes in whatever attempts the history has for it, from before a resume or under --reuse,
 * and enters the policy. The policy queues jobs for it until it has enough samples, and finishes
 * it. A baseline first takes a few samples that no policy can deny it.
 *
 * Two things come between a job and the policy. A cold device first repeats its job as a warm-up
 * (warmup.c). And where there are several devices, a failure is held back until its device has
 * shown that it still works (device_health.c). If it does not, the device is retired and the job is
 * done again on another. */
#include "engine/pipeline.h"

#include <math.h>

#include "base/text.h"

Pipeline *pipeline_new(const PipelineParts *parts)
{
    g_autofree const char **models = g_new(const char *, parts->slots);
    for (int slot = 0; slot < parts->slots; slot++)
        models[slot] = plan_device(parts->plan, slot)->model;
    Pipeline *self = g_new(Pipeline, 1);
    *self = (Pipeline){
        .plan = parts->plan,
        .slots = parts->slots,
        .source = parts->source,
        .policy = parts->policy,
        .journal = parts->journal,
        .resume = parts->resume,
        .trials = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)trial_free, NULL),
        .builds = builds_new(parts->plan),
        .device_queue = device_queue_new(models, parts->slots),
        .health = device_health_new(parts->slots),
        .warmup = warmup_new(parts->plan),
    };
    self->policy->pipeline = self;
    if (self->resume && self->policy->ops->resumes_races)
        self->awaited_leaders = resume_count_racing(self->resume);
    return self;
}

void pipeline_free(Pipeline *self)
{
    self->policy->pipeline = NULL;
    warmup_free(self->warmup);
    device_health_free(self->health);
    device_queue_free(self->device_queue);
    builds_free(self->builds);
    g_hash_table_unref(self->trials);
    g_clear_error(&self->error);
    g_free(self);
}

void pipeline_switch(Pipeline *self, TrialSource *source, Policy *policy)
{
    g_assert(g_hash_table_size(self->trials) == 0);
    self->policy->pipeline = NULL;
    self->source = source;
    self->policy = policy;
    self->out_of_time = false;
    policy->pipeline = self;
}

void pipeline_queue_job(Pipeline *self, Job job)
{
    g_assert(job.trial->status == STATUS_OK);
    trial_set_state(job.trial, TRIAL_QUEUED);
    device_queue_add(self->device_queue, job);
}

/* A search learns the cost of a point once, with its first results. */
static void report_cost(Pipeline *self, const Trial *trial)
{
    Costs costs = trial->status == STATUS_OK ? trial_search_costs(trial) : costs_of_one(NAN);
    journal_add_proposal(self->journal, trial, &costs);
    self->source->ops->observe(self->source, trial, &costs);
}

void pipeline_record(Pipeline *self, Trial *trial, bool is_racing)
{
    const char *model = trial->model ? trial->model : plan_device(self->plan, 0)->model;
    if (self->resume && trial->status == STATUS_OK && !trial->reuse_key && !trial->was_cut_off)
        trial->reuse_key = resume_reuse_key(self->resume, trial, model);
    bool was_recorded = trial_is_recorded(trial);
    if (!was_recorded && self->source->ops->observe)
        report_cost(self, trial);
    journal_add_results(self->journal, trial, is_racing);
    if (!was_recorded && trial_is_recorded(trial))
        self->recorded++;
}

static void remove_trial(Pipeline *self, Trial *trial, TrialState state)
{
    trial_set_state(trial, state);
    if (trial_is_recorded(trial))
        self->recorded--;
    g_hash_table_remove(self->trials, trial);
}

void pipeline_finish(Pipeline *self, Trial *trial)
{
    pipeline_record(self, trial, false);
    remove_trial(self, trial, TRIAL_FINISHED);
}

void pipeline_drop(Pipeline *self, Trial *trial)
{
    remove_trial(self, trial, TRIAL_DROPPED);
}

void pipeline_leave_out(Pipeline *self, Trial *trial)
{
    if (trial_is_baseline(trial)) {
        pipeline_finish(self, trial);
        return;
    }
    if (self->out_of_time) {
        pipeline_drop(self, trial);
        return;
    }
    trial_fail(trial, STATUS_SKIPPED, "another config was already good enough");
    pipeline_finish(self, trial);
}

/* Frees the trial and returns true if it has not begun, and the run no longer needs it. */
static bool withdraw_if_unwanted(Pipeline *self, Trial *trial)
{
    const PolicyOps *ops = self->policy->ops;
    if (trial->count || trial_is_recorded(trial) || trial_is_baseline(trial))
        return false;
    bool is_satisfied = ops->is_satisfied && ops->is_satisfied(self->policy, trial->problem);
    if (!self->out_of_time && !is_satisfied)
        return false;
    if (ops->withdraw)
        ops->withdraw(self->policy, trial);
    trial_set_state(trial, TRIAL_READY);
    pipeline_leave_out(self, trial);
    return true;
}

static void sample_or_enter(Pipeline *self, Trial *trial)
{
    if (trial->status == STATUS_OK && trial->count < trial->first_samples) {
        pipeline_queue_job(self, (Job){.trial = trial,
                                       .phase = PHASE_SAMPLE,
                                       .samples = 1,
                                       .in_race = trial->plan->method.races});
        return;
    }
    trial->first_samples = 0;
    self->policy->ops->enter(self->policy, trial);
}

static void enter_policy(Pipeline *self, Trial *trial)
{
    if (trial_is_recorded(trial))
        self->awaited_leaders--;
    trial_set_state(trial, TRIAL_READY);
    sample_or_enter(self, trial);
}

static void return_to_policy(Pipeline *self, Trial *trial)
{
    trial_set_state(trial, TRIAL_READY);
    if (trial->first_samples)
        sample_or_enter(self, trial);
    else
        self->policy->ops->observe(self->policy, trial);
}

/* A check has no samples for a policy to look at. */
static void absorb(Pipeline *self, Trial *trial, Attempt *attempt)
{
    if (self->policy->ops->inspect && attempt->phase != PHASE_CHECK)
        self->policy->ops->inspect(self->policy, trial, attempt);
    trial_absorb(trial, attempt);
}

/* The samples of a final that was cut short are left out, so that it is held again in full. */
static void load_earlier_attempts(Pipeline *self, Trial *trial)
{
    g_autoptr(GPtrArray) attempts =
        resume_attempts(self->resume, trial, self->error ? NULL : &self->error);
    journal_add_inputs(self->journal, self->plan->inputs);
    for (guint i = 0; attempts && i < attempts->len; i++) {
        Attempt *attempt = attempts->pdata[i];
        if (trial->reused_from)
            journal_add_attempt(self->journal, trial, attempt);
        if (trial->reused_from || attempt->phase != PHASE_FINAL)
            absorb(self, trial, attempt);
    }
}

/* `shared` is NULL if the run builds nothing for this trial. */
static void make_ready(Pipeline *self, Trial *trial, const SharedBuild *shared)
{
    if (shared) {
        trial->build_id = shared->id;
        trial->build = shared->build;
    }
    if (shared && shared->build->status != STATUS_BUILT)
        trial_fail(trial, shared->build->status, shared->build->error);
    else if (trial->plan->config->build_only && !plan_builds_by_calling(trial->plan))
        trial->status = STATUS_BUILT;
    else if (self->resume)
        load_earlier_attempts(self, trial);
    if (trial->status != STATUS_OK || !withdraw_if_unwanted(self, trial))
        enter_policy(self, trial);
}

static void await_build(Pipeline *self, Trial *trial)
{
    SharedBuild *shared = builds_find(self->builds, trial);
    if (shared->build) {
        make_ready(self, trial, shared);
        return;
    }
    trial_set_state(trial, TRIAL_BUILDING);
    g_queue_push_tail(&shared->waiting, trial);
}

static void skip_too_wide(const Pipeline *self, Trial *trial)
{
    g_autofree char *why = g_strdup_printf("it needs %d devices of one model, and the run has %d",
                                           trial->width, device_queue_widest(self->device_queue));
    trial_fail(trial, STATUS_SKIPPED, why);
}

/* Counts the results that the trial had before a resume. Returns true if they were its last. */
static bool was_finished_earlier(Pipeline *self, Trial *trial)
{
    const Outcome *outcome = self->resume ? resume_outcome(self->resume, trial->ref) : NULL;
    /* A try is given only if it lacks a measurement, as one that was skipped does. */
    if (!outcome || text_has_word(trial->flags, FLAG_TRIED))
        return false;
    journal_count_outcome(self->journal, trial, outcome);
    return !outcome->racing || !self->policy->ops->resumes_races;
}

/* The run has counted this trial and built it already. */
static void admit_stored_trial(Pipeline *self, Trial *trial)
{
    device_queue_expect(self->device_queue, trial->problem);
    g_hash_table_add(self->trials, trial);
    self->recorded++;
    trial_set_state(trial, TRIAL_READY);
    self->policy->ops->enter(self->policy, trial);
}

static void admit_trial(Pipeline *self, Trial *trial)
{
    g_assert(trial->state == TRIAL_NEW);
    const Plan *plan = trial->plan;
    journal_add_trial(self->journal, trial);
    device_queue_expect(self->device_queue, trial->problem);
    if (was_finished_earlier(self, trial)) {
        trial_free(trial);
        return;
    }
    g_hash_table_add(self->trials, trial);
    if (trial_is_recorded(trial))
        self->recorded++;
    if (self->policy->ops->expect)
        self->policy->ops->expect(self->policy, trial);

    bool is_too_wide = trial->width > 1 && trial->width > device_queue_widest(self->device_queue);
    if (trial->status == STATUS_OK && is_too_wide && !plan->config->build_only)
        skip_too_wide(self, trial);
    if (trial->status != STATUS_OK)
        enter_policy(self, trial);
    else if (plan_builds(plan))
        await_build(self, trial);
    else
        make_ready(self, trial, NULL);
}

void pipeline_admit(Pipeline *self, SourceStep step)
{
    const PolicyOps *ops = self->policy->ops;
    if (step.kind == SOURCE_TRIAL && step.trial->is_stored)
        admit_stored_trial(self, step.trial);
    else if (step.kind == SOURCE_TRIAL)
        admit_trial(self, step.trial);
    else if (step.kind == SOURCE_PROBLEM_END && ops->close_problem)
        ops->close_problem(self->policy, step.problem);
    else if (step.kind == SOURCE_END && ops->close_all)
        ops->close_all(self->policy);
}

void pipeline_run_out_of_time(Pipeline *self)
{
    self->out_of_time = true;
    if (self->policy->ops->cut_short)
        self->policy->ops->cut_short(self->policy);
}

void pipeline_proceed(Pipeline *self)
{
    if (self->policy->ops->proceed)
        self->policy->ops->proceed(self->policy);
}

void pipeline_stop(Pipeline *self)
{
    if (self->policy->ops->stop)
        self->policy->ops->stop(self->policy);
}

SharedBuild *pipeline_next_build(Pipeline *self)
{
    for (SharedBuild *shared; (shared = g_queue_pop_head(&self->builds->unstarted));) {
        for (guint left = shared->waiting.length; left; left--) {
            Trial *trial = g_queue_pop_head(&shared->waiting);
            if (!withdraw_if_unwanted(self, trial))
                g_queue_push_tail(&shared->waiting, trial);
        }
        if (shared->waiting.length)
            return shared;
        builds_forget(self->builds, shared);
    }
    return NULL;
}

static void take_build(Pipeline *self, SharedBuild *shared, Build *build)
{
    journal_add_inputs(self->journal, self->plan->inputs);
    int64_t id = journal_add_build(self->journal, build);
    builds_finish(self->builds, shared, build, id);
    for (Trial *trial; (trial = g_queue_pop_head(&shared->waiting));)
        make_ready(self, trial, shared);
}

/* The slot's device works, so the failures that were held back are the trials' own. */
static void confirm_failures(Pipeline *self, int slot)
{
    for (Trial *trial; (trial = device_health_take_suspect(self->health, slot));)
        return_to_policy(self, trial);
}

static void retire_device(Pipeline *self, int slot, const Attempt *probe)
{
    const char *name = plan_device(self->plan, slot)->name;
    g_autofree char *fact = g_strconcat("retired ", name, NULL);
    g_autofree char *text = g_strdup_printf(
        "%s is retired, and its work moves: a point that ran before now fails on it (%s)", name,
        probe->error);
    journal_add_fact(self->journal, fact, text);
    device_queue_retire(self->device_queue, slot);
    const PolicyOps *ops = self->policy->ops;
    for (Trial *trial; (trial = device_health_take_suspect(self->health, slot));) {
        trial_set_state(trial, TRIAL_READY);
        trial_fail(trial, STATUS_OK, NULL);
        trial->slot = -1;
        if (ops->retry && !trial->first_samples) {
            ops->retry(self->policy, trial);
        } else {
            trial_forget_samples(trial);
            sample_or_enter(self, trial);
        }
    }
}

static bool has_spare_device(const Pipeline *self)
{
    return device_queue_live_slots(self->device_queue) > 1;
}

static void take_probe(Pipeline *self, int slot, Trial *probe, const Attempt *attempt)
{
    trial_set_state(probe, TRIAL_READY);
    if (attempt->status == STATUS_OK)
        device_health_note_success(self->health, slot, probe);
    else if (has_spare_device(self))
        retire_device(self, slot, attempt);
    confirm_failures(self, slot);
}

static void take_attempt(Pipeline *self, int slot, Job job, Attempt *attempt)
{
    Trial *trial = job.trial;
    bool worked = attempt->status == STATUS_OK;
    bool ran_to_end = worked && !attempt_was_cut_off(attempt);
    if (ran_to_end) {
        device_health_note_success(self->health, slot, trial);
        confirm_failures(self, slot);
    }
    if (ran_to_end && job.warms_up) {
        trial_set_state(trial, TRIAL_QUEUED);
        warmup_observe(self->warmup, slot, job, attempt);
        return;
    }
    /* A stored build is not checked again, so the verdict of the run that made it stands. */
    if (trial->plan->config->kept_builds)
        attempt->verified = trial->verified;
    journal_add_inputs(self->journal, self->plan->inputs);
    journal_add_attempt(self->journal, trial, attempt);
    absorb(self, trial, attempt);
    trial->model = plan_device(self->plan, slot)->model;
    trial->slot = slot;
    trial->job_phase = job.phase;
    bool may_be_device = trial->status != STATUS_WRONG && trial->status != STATUS_BUILT;
    if (!worked && may_be_device && has_spare_device(self) && trial->width == 1) {
        trial_set_state(trial, TRIAL_SUSPECT);
        device_health_suspect(self->health, slot, trial);
    } else {
        return_to_policy(self, trial);
    }
}

static void free_slots(Pipeline *self, const int *slots, int count)
{
    for (int i = 0; i < count; i++)
        device_queue_set_busy(self->device_queue, slots[i], false);
}

static void take_job(Pipeline *self, const Task *task)
{
    Trial *trial = task->job.trial;
    int slot = task->slots[0];
    g_assert(trial->state == TRIAL_RUNNING);
    free_slots(self, task->slots, trial->width);
    warmup_note_idle(self->warmup, slot);
    if (!task->attempt)
        trial_set_state(trial, TRIAL_INTERRUPTED);
    else if (trial == device_health_probe(self->health, slot))
        take_probe(self, slot, trial, task->attempt);
    else
        take_attempt(self, slot, task->job, task->attempt);
}

void pipeline_take_task(Pipeline *self, Task *task)
{
    if (task->error && !self->error)
        self->error = g_steal_pointer(&task->error);
    if (task->kind == TASK_JOB)
        take_job(self, task);
    else if (task->build)
        take_build(self, task->shared, g_steal_pointer(&task->build));
}

static bool next_probe(Pipeline *self, bool is_idle, Job *job, int *slots)
{
    for (int slot = 0; slot < self->slots; slot++) {
        if (!device_queue_is_free(self->device_queue, slot))
            continue;
        HealthAdvice advice = device_health_advise(self->health, slot, is_idle);
        if (advice == HEALTH_CONFIRM)
            confirm_failures(self, slot);
        if (advice == HEALTH_PROBE) {
            Trial *probe = device_health_probe(self->health, slot);
            trial_set_state(probe, TRIAL_QUEUED);
            *job = (Job){.trial = probe, .phase = PHASE_WARM_UP, .samples = 1};
            slots[0] = slot;
            return true;
        }
    }
    return false;
}

static bool next_queued(Pipeline *self, Job *job, int *slots)
{
    while (device_queue_next(self->device_queue, job, slots)) {
        int width = job->trial->width;
        if (job->in_race || !withdraw_if_unwanted(self, job->trial))
            return true;
        free_slots(self, slots, width);
    }
    return false;
}

/* These jobs need more devices than are left, now that some are retired. */
static void skip_unplaceable_jobs(Pipeline *self)
{
    for (Job job; device_queue_next_unplaceable(self->device_queue, &job);) {
        skip_too_wide(self, job.trial);
        return_to_policy(self, job.trial);
    }
}

bool pipeline_next_job(Pipeline *self, bool is_idle, Job *job, int *slots)
{
    bool found = warmup_take_job(self->warmup, job, slots) || next_probe(self, false, job, slots) ||
                 next_queued(self, job, slots);
    if (!found && is_idle) {
        skip_unplaceable_jobs(self);
        found = next_probe(self, true, job, slots);
    }
    if (!found)
        return false;
    trial_set_state(job->trial, TRIAL_RUNNING);
    device_queue_set_busy(self->device_queue, slots[0], true);
    warmup_consider(self->warmup, slots[0], job);
    if (job->in_race && self->policy->ops->cutoff_ms && !trial_is_baseline(job->trial))
        job->cutoff_ms = self->policy->ops->cutoff_ms(self->policy, job->trial);
    return true;
}
