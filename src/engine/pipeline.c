#include "engine/pipeline.h"

#include <math.h>

static void hear_standing(void *context, Candidate *candidate, Standing standing);

Pipeline *pipeline_new(const Plan *plan, Feed *feed, Journal *journal, const Past *past,
                       uint64_t seed)
{
    int slots = (int)plan->devices->len;
    g_autofree const char **models = g_new(const char *, slots);
    for (int slot = 0; slot < slots; slot++)
        models[slot] = plan_device(plan, slot)->model;
    Pipeline *self = g_new(Pipeline, 1);
    *self = (Pipeline){
        .plan = plan,
        .feed = feed,
        .journal = journal,
        .past = past,
        .candidates = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)candidate_free, NULL),
        .builds = builds_new(plan),
        .dispatch = dispatch_new(models, slots),
        .health = health_new(slots),
        .heating = heating_new(plan),
        .returning = plan->method.races ? past_count_racing(past) : 0,
    };
    if (plan->method.races)
        self->races = races_new(plan, seed, self->dispatch, hear_standing, self);
    return self;
}

void pipeline_free(Pipeline *self)
{
    g_clear_pointer(&self->races, races_free);
    heating_free(self->heating);
    health_free(self->health);
    dispatch_free(self->dispatch);
    builds_free(self->builds);
    g_hash_table_unref(self->candidates);
    g_clear_error(&self->error);
    g_free(self);
}

/* A search hears of a point once, with its first results. */
static void record(Pipeline *self, Candidate *candidate)
{
    bool ok = candidate->status == STATUS_OK;
    const char *model = candidate->model ? candidate->model : plan_device(self->plan, 0)->model;
    if (ok && !candidate->reuse_key)
        candidate->reuse_key = past_reuse_key(self->past, candidate, model);
    if (!candidate->recorded && self->plan->method.by_problem) {
        double cost = ok ? candidate_cost(candidate, self->plan->spec, candidate->readings) : NAN;
        journal_add_proposal(self->journal, candidate, cost);
        feed_observe(self->feed, candidate, cost);
    }
    self->parked += !candidate->recorded;
    journal_add_results(self->journal, candidate);
}

static void forget(Pipeline *self, Candidate *candidate)
{
    self->parked -= candidate->recorded;
    g_hash_table_remove(self->candidates, candidate);
}

static void finish(Pipeline *self, Candidate *candidate)
{
    candidate->leads = false;
    record(self, candidate);
    forget(self, candidate);
}

static void leave_out(Pipeline *self, Candidate *candidate)
{
    if (self->out_of_time) {
        forget(self, candidate);
        return;
    }
    candidate_fail(candidate, STATUS_SKIPPED, "another config was already good enough");
    finish(self, candidate);
}

static void hear_standing(void *context, Candidate *candidate, Standing standing)
{
    Pipeline *self = context;
    if (races_is_satisfied(self->races, candidate->problem))
        feed_satisfy(self->feed, candidate->problem);
    if (standing == STANDING_ELIMINATED || standing == STANDING_FINALIST)
        candidate->stage = standing == STANDING_FINALIST ? STAGE_FINALIST : STAGE_ELIMINATED;
    candidate->leads = standing == STANDING_LEADS;
    if (standing == STANDING_LEADS)
        record(self, candidate);
    else if (standing == STANDING_LEFT_OUT)
        leave_out(self, candidate);
    else
        finish(self, candidate);
}

static void advance_in_race(Pipeline *self, Candidate *candidate)
{
    bool ok = candidate->status == STATUS_OK;
    self->returning -= candidate->recorded && !candidate->entered;
    if (candidate->entered) {
        races_observe(self->races, candidate, ok ? candidate->last_cost : NAN);
    } else if (ok) {
        candidate->entered = true;
        if (candidate->reused_from)
            record(self, candidate);
        races_enter(self->races, candidate);
    } else {
        races_withdraw(self->races, candidate);
    }
    if (!ok)
        finish(self, candidate);
}

void pipeline_advance(Pipeline *self, Candidate *candidate)
{
    int repeat = self->plan->options->repeat;
    int lacking = (repeat ? repeat : self->plan->sampler->usual_count) - candidate->count;
    if (self->races)
        advance_in_race(self, candidate);
    else if (candidate->status != STATUS_OK || lacking <= 0)
        finish(self, candidate);
    else
        dispatch_add(self->dispatch,
                     (Job){.candidate = candidate, .phase = PHASE_SAMPLE, .samples = lacking});
}

/* How long a kernel's own warm-up took, against the sample after it. */
static double warm_up_share(const Attempt *attempt)
{
    const Reading *reading = attempt->readings->pdata[0];
    return attempt->warm_up_ms ? attempt->warm_up_ms / g_array_index(reading->samples, double, 0)
                               : 0;
}

void pipeline_absorb(Pipeline *self, Candidate *candidate, Attempt *attempt)
{
    const Spec *spec = self->plan->spec;
    bool raced = attempt->status == STATUS_OK && self->races;
    bool counts = raced && attempt->phase != PHASE_WARM_UP;
    double cost = raced ? candidate_cost(candidate, spec, attempt->readings) : NAN;
    candidate->last_cost = isnan(cost) ? INFINITY : cost;
    candidate->warm_up_cost = isnan(cost) ? 0 : cost * warm_up_share(attempt);
    candidate_absorb(candidate, attempt, self->plan->sampler->takes_count);
    if (counts && !isnan(cost))
        g_array_append_val(candidate->costs, cost);
    if (counts && isnan(cost)) {
        g_autofree char *why = g_strdup_printf(
            "it gave no %s to race by", spec->tuning->objective ? spec->tuning->objective : "time");
        candidate_fail(candidate, STATUS_NO_RESULT, why);
    }
}

void pipeline_skip_too_wide(Pipeline *self, Candidate *candidate)
{
    g_autofree char *why = g_strdup_printf("it needs %d devices of one model, and the run has %d",
                                           candidate->width, dispatch_widest(self->dispatch));
    candidate_fail(candidate, STATUS_SKIPPED, why);
    pipeline_advance(self, candidate);
}

bool pipeline_drop_if_unwanted(Pipeline *self, Candidate *candidate)
{
    bool satisfied = self->races && races_is_satisfied(self->races, candidate->problem);
    if (!(self->out_of_time || satisfied) || candidate->count || candidate->entered ||
        candidate->recorded)
        return false;
    if (self->races)
        races_withdraw(self->races, candidate);
    leave_out(self, candidate);
    return true;
}

/* A final that was cut short is held afresh. */
static void recall_attempts(Pipeline *self, Candidate *candidate)
{
    g_autoptr(GPtrArray) attempts =
        past_attempts(self->past, candidate, self->error ? NULL : &self->error);
    for (guint i = 0; attempts && i < attempts->len; i++) {
        Attempt *attempt = attempts->pdata[i];
        if (candidate->reused_from)
            journal_add_attempt(self->journal, candidate, attempt);
        if (candidate->reused_from || attempt->phase != PHASE_FINAL)
            pipeline_absorb(self, candidate, attempt);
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
    if (candidate->status != STATUS_OK || !pipeline_drop_if_unwanted(self, candidate))
        pipeline_advance(self, candidate);
}

/* True if it was finished before the run was resumed. One that was still racing goes on. */
static bool is_finished(Pipeline *self, Candidate *candidate)
{
    const Outcome *outcome = past_outcome(self->past, candidate);
    if (!outcome)
        return false;
    journal_count_outcome(self->journal, outcome);
    candidate->recorded = outcome->racing && self->races;
    candidate->recorded_ok = outcome->ok;
    self->parked += candidate->recorded;
    return !candidate->recorded;
}

static void admit_candidate(Pipeline *self, Candidate *candidate)
{
    dispatch_expect(self->dispatch, candidate->problem);
    if (is_finished(self, candidate)) {
        candidate_free(candidate);
        return;
    }
    g_hash_table_add(self->candidates, candidate);
    if (self->races)
        races_expect(self->races, candidate);
    bool too_wide = !self->plan->options->build_only && candidate->width > 1 &&
                    candidate->width > dispatch_widest(self->dispatch);
    SharedBuild *shared = NULL;
    if (candidate->status != STATUS_OK)
        pipeline_advance(self, candidate);
    else if (too_wide)
        pipeline_skip_too_wide(self, candidate);
    else if (self->plan->recipe && !(shared = builds_find(self->builds, candidate))->build)
        g_queue_push_tail(&shared->waiting, candidate);
    else
        make_ready(self, candidate, shared);
}

void pipeline_admit(Pipeline *self, FeedStep step)
{
    if (step.kind == FEED_CANDIDATE)
        admit_candidate(self, step.candidate);
    else if (step.kind == FEED_PROBLEM_END && self->races)
        races_close(self->races, step.problem);
    else if (step.kind == FEED_END && self->races)
        races_close_all(self->races);
}

void pipeline_run_out_of_time(Pipeline *self)
{
    self->out_of_time = true;
    if (self->races)
        races_cut_short(self->races);
}

void pipeline_proceed(Pipeline *self)
{
    if (self->races)
        races_proceed(self->races);
}

SharedBuild *pipeline_next_build(Pipeline *self)
{
    for (SharedBuild *shared; (shared = g_queue_pop_head(&self->builds->unstarted));) {
        for (guint left = shared->waiting.length; left; left--) {
            Candidate *candidate = g_queue_pop_head(&shared->waiting);
            if (!pipeline_drop_if_unwanted(self, candidate))
                g_queue_push_tail(&shared->waiting, candidate);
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
    for (Candidate *candidate; (candidate = g_queue_pop_head(&shared->waiting));)
        make_ready(self, candidate, shared);
}
