#include "engine/jobs.h"

static void blame_suspects(Pipeline *self, int slot)
{
    for (Candidate *candidate; (candidate = health_take_suspect(self->health, slot));)
        pipeline_advance(self, candidate);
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
    dispatch_retire(self->dispatch, slot);
    for (Candidate *candidate; (candidate = health_take_suspect(self->health, slot));) {
        if (!candidate->entered) {
            candidate_reset(candidate);
            pipeline_advance(self, candidate);
            continue;
        }
        candidate_fail(candidate, STATUS_OK, NULL);
        candidate->slot = -1;
        if (candidate->phase == PHASE_FINAL)
            races_restart_final(self->races, candidate->problem);
        dispatch_add(self->dispatch, (Job){candidate, candidate->phase, 1, true, false});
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
    if (worked && task->job.heats)
        heating_observe(self->heating, slot, task->job, task->attempt);
    if (probed || (worked && task->job.heats))
        return;

    journal_add_attempt(self->journal, candidate, task->attempt);
    pipeline_absorb(self, candidate, task->attempt);
    candidate->model = plan_device(self->plan, slot)->model;
    candidate->slot = slot;
    candidate->phase = task->job.phase;
    if (!worked && candidate->status != STATUS_WRONG && has_others && candidate->width == 1)
        health_suspect(self->health, slot, candidate);
    else
        pipeline_advance(self, candidate);
}

void jobs_take(Pipeline *self, Task *task)
{
    for (int i = 0; i < task->job.candidate->width; i++)
        dispatch_set_busy(self->dispatch, task->slots[i], false);
    heating_note_idle(self->heating, task->slots[0]);
    if (task->attempt)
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
            *job = (Job){.candidate = health_canary(self->health, slot),
                         .phase = PHASE_WARM_UP,
                         .samples = 1};
            dispatch_set_busy(self->dispatch, slots[0] = slot, true);
            return true;
        }
    }
    return false;
}

static bool next_wanted(Pipeline *self, Job *job, int *slots)
{
    while (dispatch_next(self->dispatch, job, slots)) {
        int width = job->candidate->width;
        if (!pipeline_drop_if_unwanted(self, job->candidate))
            return true;
        while (width)
            dispatch_set_busy(self->dispatch, slots[--width], false);
    }
    return false;
}

bool jobs_next(Pipeline *self, bool last_call, Job *job, int *slots)
{
    if (heating_take_job(self->heating, job, slots) || next_probe(self, false, job, slots) ||
        next_wanted(self, job, slots)) {
        dispatch_set_busy(self->dispatch, slots[0], true);
        heating_consider(self->heating, slots[0], job);
        return true;
    }
    while (last_call && dispatch_next_hopeless(self->dispatch, job))
        pipeline_skip_too_wide(self, job->candidate);
    return last_call && next_probe(self, true, job, slots);
}
