#include "engine/pipeline.h"

#include <math.h>

static void hear_standing(void *context, Trial *trial, Standing standing);

Pipeline *pipeline_new(const Plan *plan, TrialSource *source, Journal *journal, const Resume *past,
                       uint64_t seed)
{
    int slots = (int)plan->devices->len;
    g_autofree const char **models = g_new(const char *, slots);
    for (int slot = 0; slot < slots; slot++)
        models[slot] = plan_device(plan, slot)->model;
    Pipeline *self = g_new(Pipeline, 1);
    *self = (Pipeline){
        .plan = plan,
        .source = source,
        .journal = journal,
        .past = past,
        .trials = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)trial_free, NULL),
        .builds = builds_new(plan),
        .device_queue = device_queue_new(models, slots),
        .health = device_health_new(slots),
        .warmup = warmup_new(plan),
        .returning = plan->method.races ? resume_count_racing(past) : 0,
    };
    if (plan->method.races)
        self->racing = racing_new(plan, seed, self->device_queue, hear_standing, self);
    return self;
}

void pipeline_free(Pipeline *self)
{
    g_clear_pointer(&self->racing, racing_free);
    warmup_free(self->warmup);
    device_health_free(self->health);
    device_queue_free(self->device_queue);
    builds_free(self->builds);
    g_hash_table_unref(self->trials);
    g_clear_error(&self->error);
    g_free(self);
}

/* A search hears of a point once, with its first results. */
static void record(Pipeline *self, Trial *trial)
{
    bool ok = trial->status == STATUS_OK;
    const char *model = trial->model ? trial->model : plan_device(self->plan, 0)->model;
    if (ok && !trial->reuse_key)
        trial->reuse_key = resume_reuse_key(self->past, trial, model);
    if (!trial->recorded && self->plan->method.by_problem) {
        double cost = ok ? trial_cost(trial, self->plan->spec) : NAN;
        journal_add_proposal(self->journal, trial, cost);
        trial_source_observe(self->source, trial, cost);
    }
    self->parked += !trial->recorded;
    journal_add_results(self->journal, trial);
}

static void forget(Pipeline *self, Trial *trial)
{
    self->parked -= trial->recorded;
    g_hash_table_remove(self->trials, trial);
}

static void finish(Pipeline *self, Trial *trial)
{
    trial->leads = false;
    record(self, trial);
    forget(self, trial);
}

static void leave_out(Pipeline *self, Trial *trial)
{
    if (self->out_of_time) {
        forget(self, trial);
        return;
    }
    trial_fail(trial, STATUS_SKIPPED, "another config was already good enough");
    finish(self, trial);
}

static void hear_standing(void *context, Trial *trial, Standing standing)
{
    Pipeline *self = context;
    if (racing_is_satisfied(self->racing, trial->problem))
        trial_source_satisfy(self->source, trial->problem);
    if (standing == STANDING_ELIMINATED || standing == STANDING_FINALIST)
        trial->stage = standing == STANDING_FINALIST ? STAGE_FINALIST : STAGE_ELIMINATED;
    trial->leads = standing == STANDING_LEADS;
    if (standing == STANDING_LEADS)
        record(self, trial);
    else if (standing == STANDING_LEFT_OUT)
        leave_out(self, trial);
    else
        finish(self, trial);
}

static void advance_in_race(Pipeline *self, Trial *trial)
{
    bool ok = trial->status == STATUS_OK;
    self->returning -= trial->recorded && !trial->entered;
    if (trial->entered) {
        racing_observe(self->racing, trial);
    } else if (ok) {
        trial->entered = true;
        if (trial->reused_from)
            record(self, trial);
        racing_enter(self->racing, trial);
    } else {
        racing_withdraw(self->racing, trial);
    }
    if (!ok)
        finish(self, trial);
}

void pipeline_advance(Pipeline *self, Trial *trial)
{
    int repeat = self->plan->options->repeat;
    int lacking = (repeat ? repeat : self->plan->runner->usual_count) - trial->count;
    if (self->racing)
        advance_in_race(self, trial);
    else if (trial->status != STATUS_OK || lacking <= 0)
        finish(self, trial);
    else
        device_queue_add(self->device_queue,
                         (Job){.trial = trial, .phase = PHASE_SAMPLE, .samples = lacking});
}

void pipeline_absorb(Pipeline *self, Trial *trial, Attempt *attempt)
{
    const Spec *spec = self->plan->spec;
    bool raced = attempt->status == STATUS_OK && self->racing;
    bool lacks_cost = raced && !trial_note_costs(trial, spec, attempt);
    trial_absorb(trial, attempt, self->plan->runner->takes_count);
    if (lacks_cost) {
        g_autofree char *why =
            g_strdup_printf("it gave no %s to race by", objective_name(spec->tuning->objective));
        trial_fail(trial, STATUS_NO_RESULT, why);
    }
}

void pipeline_skip_too_wide(Pipeline *self, Trial *trial)
{
    g_autofree char *why = g_strdup_printf("it needs %d devices of one model, and the run has %d",
                                           trial->width, device_queue_widest(self->device_queue));
    trial_fail(trial, STATUS_SKIPPED, why);
    pipeline_advance(self, trial);
}

bool pipeline_drop_if_unwanted(Pipeline *self, Trial *trial)
{
    bool satisfied = self->racing && racing_is_satisfied(self->racing, trial->problem);
    if (!(self->out_of_time || satisfied) || trial->count || trial->entered || trial->recorded)
        return false;
    if (self->racing)
        racing_withdraw(self->racing, trial);
    leave_out(self, trial);
    return true;
}

/* A final that was cut short is held afresh. */
static void recall_attempts(Pipeline *self, Trial *trial)
{
    g_autoptr(GPtrArray) attempts =
        resume_attempts(self->past, trial, self->error ? NULL : &self->error);
    for (guint i = 0; attempts && i < attempts->len; i++) {
        Attempt *attempt = attempts->pdata[i];
        if (trial->reused_from)
            journal_add_attempt(self->journal, trial, attempt);
        if (trial->reused_from || attempt->phase != PHASE_FINAL)
            pipeline_absorb(self, trial, attempt);
    }
}

/* `shared` is NULL if nothing is built. */
static void make_ready(Pipeline *self, Trial *trial, const SharedBuild *shared)
{
    trial->build_id = shared ? shared->id : 0;
    trial->build = shared ? shared->build : NULL;
    if (shared && shared->build->status != STATUS_BUILT)
        trial_fail(trial, shared->build->status, shared->build->error);
    else if (self->plan->options->build_only)
        trial->status = STATUS_BUILT;
    else
        recall_attempts(self, trial);
    if (trial->status != STATUS_OK || !pipeline_drop_if_unwanted(self, trial))
        pipeline_advance(self, trial);
}

/* True if it was finished before the run was resumed. One that was still racing goes on. */
static bool is_finished(Pipeline *self, Trial *trial)
{
    const Outcome *outcome = resume_outcome(self->past, trial);
    if (!outcome)
        return false;
    journal_count_outcome(self->journal, outcome);
    trial->recorded = outcome->racing && self->racing;
    trial->recorded_ok = outcome->ok;
    self->parked += trial->recorded;
    return !trial->recorded;
}

static void admit_candidate(Pipeline *self, Trial *trial)
{
    device_queue_expect(self->device_queue, trial->problem);
    if (is_finished(self, trial)) {
        trial_free(trial);
        return;
    }
    g_hash_table_add(self->trials, trial);
    if (self->racing)
        racing_expect(self->racing, trial);
    bool too_wide = !self->plan->options->build_only && trial->width > 1 &&
                    trial->width > device_queue_widest(self->device_queue);
    SharedBuild *shared = NULL;
    if (trial->status != STATUS_OK)
        pipeline_advance(self, trial);
    else if (too_wide)
        pipeline_skip_too_wide(self, trial);
    else if (self->plan->compile && !(shared = builds_find(self->builds, trial))->build)
        g_queue_push_tail(&shared->waiting, trial);
    else
        make_ready(self, trial, shared);
}

void pipeline_admit(Pipeline *self, SourceStep step)
{
    if (step.kind == SOURCE_TRIAL)
        admit_candidate(self, step.trial);
    else if (step.kind == SOURCE_PROBLEM_END && self->racing)
        racing_close(self->racing, step.problem);
    else if (step.kind == SOURCE_END && self->racing)
        racing_close_all(self->racing);
}

void pipeline_run_out_of_time(Pipeline *self)
{
    self->out_of_time = true;
    if (self->racing)
        racing_cut_short(self->racing);
}

void pipeline_proceed(Pipeline *self)
{
    if (self->racing)
        racing_proceed(self->racing);
}

SharedBuild *pipeline_next_build(Pipeline *self)
{
    for (SharedBuild *shared; (shared = g_queue_pop_head(&self->builds->unstarted));) {
        for (guint left = shared->waiting.length; left; left--) {
            Trial *trial = g_queue_pop_head(&shared->waiting);
            if (!pipeline_drop_if_unwanted(self, trial))
                g_queue_push_tail(&shared->waiting, trial);
        }
        if (shared->waiting.length)
            return shared;
        builds_forget(self->builds, shared);
    }
    return NULL;
}

void pipeline_take_build(Pipeline *self, SharedBuild *shared, Build *build)
{
    journal_add_inputs(self->journal, self->plan->pins);
    builds_finish(self->builds, shared, build, journal_add_build(self->journal, build));
    for (Trial *trial; (trial = g_queue_pop_head(&shared->waiting));)
        make_ready(self, trial, shared);
}

static void blame_suspects(Pipeline *self, int slot)
{
    for (Trial *trial; (trial = device_health_take_suspect(self->health, slot));)
        pipeline_advance(self, trial);
}

/* Each suspect does the job that failed again, elsewhere. */
static void retire(Pipeline *self, int slot, const Attempt *probe)
{
    const char *name = plan_device(self->plan, slot)->name;
    g_autofree char *fact = g_strconcat("retired ", name, NULL);
    g_autofree char *text = g_strdup_printf(
        "%s is retired, and its work moves: a point that ran before now fails on it (%s)", name,
        probe->error);
    journal_add_event(self->journal, fact, text);
    device_queue_retire(self->device_queue, slot);
    for (Trial *trial; (trial = device_health_take_suspect(self->health, slot));) {
        if (!trial->entered) {
            trial_reset(trial);
            pipeline_advance(self, trial);
            continue;
        }
        trial_fail(trial, STATUS_OK, NULL);
        trial->slot = -1;
        if (trial->phase == PHASE_FINAL)
            racing_restart_final(self->racing, trial->problem);
        device_queue_add(self->device_queue, (Job){trial, trial->phase, 1, true, false});
    }
}

static void take_attempt(Pipeline *self, Task *task)
{
    Trial *trial = task->job.trial;
    int slot = task->slots[0];
    bool probed = trial == device_health_canary(self->health, slot);
    bool worked = task->attempt->status == STATUS_OK;
    bool has_others = device_queue_live_slots(self->device_queue) > 1;
    if (worked)
        device_health_note_success(self->health, slot, trial);
    if (probed && !worked && has_others)
        retire(self, slot, task->attempt);
    if (probed || worked)
        blame_suspects(self, slot);
    if (worked && task->job.warms_up)
        warmup_observe(self->warmup, slot, task->job, task->attempt);
    if (probed || (worked && task->job.warms_up))
        return;

    journal_add_attempt(self->journal, trial, task->attempt);
    pipeline_absorb(self, trial, task->attempt);
    trial->model = plan_device(self->plan, slot)->model;
    trial->slot = slot;
    trial->phase = task->job.phase;
    if (!worked && trial->status != STATUS_WRONG && has_others && trial->width == 1)
        device_health_suspect(self->health, slot, trial);
    else
        pipeline_advance(self, trial);
}

void jobs_take(Pipeline *self, Task *task)
{
    for (int i = 0; i < task->job.trial->width; i++)
        device_queue_set_busy(self->device_queue, task->slots[i], false);
    warmup_note_idle(self->warmup, task->slots[0]);
    if (task->attempt)
        take_attempt(self, task);
}

static bool next_probe(Pipeline *self, bool last_call, Job *job, int *slots)
{
    for (int slot = 0; slot < (int)self->plan->devices->len; slot++) {
        HealthAdvice advice = device_queue_is_free(self->device_queue, slot)
                                  ? device_health_advise(self->health, slot, last_call)
                                  : HEALTH_WAIT;
        if (advice == HEALTH_BLAME)
            blame_suspects(self, slot);
        if (advice == HEALTH_PROBE) {
            *job = (Job){.trial = device_health_canary(self->health, slot),
                         .phase = PHASE_WARM_UP,
                         .samples = 1};
            device_queue_set_busy(self->device_queue, slots[0] = slot, true);
            return true;
        }
    }
    return false;
}

static bool next_wanted(Pipeline *self, Job *job, int *slots)
{
    while (device_queue_next(self->device_queue, job, slots)) {
        int width = job->trial->width;
        if (!pipeline_drop_if_unwanted(self, job->trial))
            return true;
        while (width)
            device_queue_set_busy(self->device_queue, slots[--width], false);
    }
    return false;
}

bool jobs_next(Pipeline *self, bool last_call, Job *job, int *slots)
{
    if (warmup_take_job(self->warmup, job, slots) || next_probe(self, false, job, slots) ||
        next_wanted(self, job, slots)) {
        device_queue_set_busy(self->device_queue, slots[0], true);
        warmup_consider(self->warmup, slots[0], job);
        return true;
    }
    while (last_call && device_queue_next_hopeless(self->device_queue, job))
        pipeline_skip_too_wide(self, job->trial);
    return last_call && next_probe(self, true, job, slots);
}
