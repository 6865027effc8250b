#include "engine/scheduler.h"

#include "base/units.h"
#include "engine/turns.h"

/* How often it looks for a request and reports its progress, in seconds. */
static const double tick = 0.1;
/* How many candidates may be under way. The mesh is never held whole. */
enum { WINDOW = 4096 };

typedef struct {
    const Plan *plan;
    Feed *feed;
    Crew *crew;
    Journal *journal;
    Cancel *cancel;

    GHashTable *candidates; /* the set of those under way; it owns them */
    Builds *builds;
    GQueue jobs; /* of Job: built, and waiting for a slot */
    Turns turns;
    bool feed_ended, paused;
    double last_tick;
    GError *error;
} Scheduler;

static void finish(Scheduler *self, Candidate *candidate)
{
    journal_add_results(self->journal, candidate);
    g_hash_table_remove(self->candidates, candidate);
}

/* Whatever has just happened to a candidate, this decides what comes next. */
static void advance(Scheduler *self, Candidate *candidate)
{
    if (candidate->status == STATUS_OK && self->plan->options->build_only)
        candidate->status = STATUS_BUILT;
    if (candidate->status != STATUS_OK ||
        candidate->attempts >= MAX(self->plan->options->repeat, 1)) {
        finish(self, candidate);
        return;
    }
    Job *job = g_memdup2(&(Job){candidate, PHASE_SAMPLE}, sizeof(Job));
    /* Jobs wait in mesh order, whichever build was done first. */
    GList *before = candidate->attempts ? NULL : self->jobs.tail;
    while (before && ((Job *)before->data)->candidate->position > candidate->position)
        before = before->prev;
    g_queue_insert_after(&self->jobs, before, job);
}

static void give_build(Scheduler *self, Candidate *candidate, const SharedBuild *shared)
{
    candidate->build_id = shared->id;
    candidate->build = shared->build;
    if (shared->build->status != STATUS_BUILT)
        candidate_fail(candidate, shared->build->status, shared->build->error);
    advance(self, candidate);
}

static void admit(Scheduler *self, Candidate *candidate)
{
    g_hash_table_add(self->candidates, candidate);
    SharedBuild *shared = self->plan->recipe ? builds_find(self->builds, candidate) : NULL;
    if (!shared)
        advance(self, candidate);
    else if (shared->build)
        give_build(self, candidate, shared);
    else
        g_queue_push_tail(&shared->waiting, candidate);
}

static bool is_ending(const Scheduler *self)
{
    return self->error || self->journal->error || cancel_fired(self->cancel);
}

static bool is_hungry(const Scheduler *self)
{
    return !self->feed_ended && !self->paused && !is_ending(self) &&
           g_hash_table_size(self->candidates) < WINDOW;
}

static void draw_candidates(Scheduler *self)
{
    MeshStep step = MESH_POINT;
    for (int drawn = 0; drawn < WINDOW && step == MESH_POINT && is_hungry(self); drawn++) {
        Candidate *candidate;
        step = feed_next(self->feed, &candidate, &self->error);
        if (step == MESH_POINT)
            admit(self, candidate);
    }
    if (step == MESH_END) {
        self->feed_ended = true;
        self->journal->progress.total = feed_count(self->feed);
    }
}

static Load current_load(const Scheduler *self)
{
    return (Load){(int)self->builds->unstarted.length, crew_builds_running(self->crew),
                  (int)self->jobs.length, crew_jobs_running(self->crew)};
}

static void start_tasks(Scheduler *self)
{
    bool take_turns = plan_device(self->plan, 0)->is_cpu;
    Load load = current_load(self);
    bool may_build = !take_turns || turns_allow_builds(&self->turns, &load, clock_now());
    while (may_build && self->builds->unstarted.length &&
           crew_builds_running(self->crew) < self->plan->build_jobs)
        crew_start_build(self->crew, g_queue_pop_head(&self->builds->unstarted));

    load = current_load(self);
    if (take_turns && !turns_allow_jobs(&load))
        return;
    for (guint slot = 0; slot < self->plan->devices->len && self->jobs.length; slot++) {
        if (!crew_slot_is_idle(self->crew, (int)slot))
            continue;
        g_autofree Job *job = g_queue_pop_head(&self->jobs);
        crew_start_job(self->crew, (int)slot, *job);
    }
}

static void take_task(Scheduler *self, Task *task)
{
    if (task->error && !self->error) {
        self->error = g_steal_pointer(&task->error);
    } else if (task->build) {
        int64_t id = journal_add_build(self->journal, task->build);
        builds_finish(self->builds, task->shared, g_steal_pointer(&task->build), id);
        for (Candidate *candidate; (candidate = g_queue_pop_head(&task->shared->waiting));)
            give_build(self, candidate, task->shared);
    } else if (task->attempt) {
        journal_add_attempt(self->journal, task->job.candidate, task->attempt);
        candidate_absorb(task->job.candidate, task->attempt);
        advance(self, task->job.candidate);
    }
}

/* Tasks that are done together share a commit. */
static void take_tasks(Scheduler *self)
{
    double wait = is_hungry(self) ? 0 : self->last_tick + tick - clock_now();
    for (Task *task; (task = crew_collect(self->crew, wait)); wait = 0) {
        take_task(self, task);
        task_free(task);
    }
}

static void report(Scheduler *self, RunState state)
{
    Progress *progress = &self->journal->progress;
    double now = clock_now();
    progress->elapsed += self->paused ? 0 : now - self->last_tick;
    progress->builds = g_hash_table_size(self->builds->by_command);
    self->last_tick = now;
    g_autoptr(GPtrArray) workers = crew_list_workers(self->crew);
    journal_set_progress(self->journal, state, workers);
}

static void look_around(Scheduler *self)
{
    Request request = recorder_request(self->journal->recorder);
    if (request == REQUEST_STOP)
        cancel_fire(self->cancel);
    const char *device = crew_awaited_device(self->crew);
    g_autofree char *note =
        device ? g_strdup_printf("waiting for %s, which another kbench is using", device) : NULL;
    journal_set_note(self->journal, note);
    report(self, request == REQUEST_PAUSE ? RUN_PAUSED : RUN_RUNNING);
    self->paused = request == REQUEST_PAUSE;
}

static bool is_complete(const Scheduler *self)
{
    return self->feed_ended && g_hash_table_size(self->candidates) == 0;
}

static bool is_busy(const Scheduler *self)
{
    return crew_builds_running(self->crew) || crew_jobs_running(self->crew);
}

static void loop(Scheduler *self)
{
    for (;;) {
        draw_candidates(self);
        /* Before the next task starts, so that a crash can cost no more than what is under way. */
        journal_commit(self->journal);
        if (is_ending(self))
            cancel_fire(self->cancel);
        else if (!self->paused)
            start_tasks(self);
        if (!is_busy(self) && (is_ending(self) || is_complete(self)))
            return;
        take_tasks(self);
        if (clock_now() >= self->last_tick + tick)
            look_around(self);
    }
}

static void leave_note(Scheduler *self)
{
    /* The error itself is told by whoever gets it. */
    g_free(self->journal->progress.note);
    self->journal->progress.note = self->error ? g_strdup(self->error->message) : NULL;
    if (!self->error && builds_are_all_equal(self->builds)) {
        g_autofree char *note =
            g_strdup_printf("all %d builds gave the same binary, so the parameters do not seem to "
                            "reach the compiler or the code",
                            self->builds->binaries);
        journal_set_note(self->journal, note);
    }
}

RunState scheduler_run(const SchedulerParts *parts, GError **error)
{
    Scheduler self = {parts->plan,    parts->feed,   parts->crew,
                      parts->journal, parts->cancel, .last_tick = clock_now()};
    self.candidates = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)candidate_free, NULL);
    self.builds = builds_new(self.plan);
    loop(&self);

    RunState state = is_complete(&self) && !self.journal->error ? RUN_DONE : RUN_STOPPED;
    leave_note(&self);
    report(&self, state);
    if (self.journal->error)
        g_propagate_error(error, g_error_copy(self.journal->error));
    else if (self.error)
        g_propagate_error(error, g_steal_pointer(&self.error));
    g_clear_error(&self.error);
    g_queue_clear_full(&self.jobs, g_free);
    builds_free(self.builds);
    g_hash_table_unref(self.candidates);
    return state;
}
