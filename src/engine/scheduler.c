#include "engine/scheduler.h"

#include <pthread.h>

#include "base/units.h"
#include "engine/pipeline.h"

/* How often it looks for a request and reports its progress, in seconds. */
static const double tick = 0.1;
/* How many candidates may be under way, for each slot up to eight. The mesh is never held whole,
 * but several slots must see far enough to find a problem each. */
enum { WINDOW = 4096 };
/* The window is filled up once it has room for this many. One at a time, each after a benchmark has
 * had the CPU's caches, would cost several times as much. */
enum { REFILL = 64 };

typedef struct {
    const Plan *plan;
    TrialSource *source;
    ThreadPools *pools;
    Journal *journal;
    Cancel *cancel;

    pthread_mutex_t lock; /* whichever thread holds it is the scheduler */
    Pipeline *pipeline;
    Turns turns;
    guint window;
    int *slots; /* room for those of one job */
    bool feed_ended, feed_waits, paused;
    double last_tick;
} Scheduler;

static bool is_ending(const Scheduler *self)
{
    return self->pipeline->error || self->journal->error || cancel_fired(self->cancel);
}

static bool wants(const Scheduler *self, guint more)
{
    guint active = g_hash_table_size(self->pipeline->trials) - self->pipeline->parked;
    return !self->feed_ended && !self->feed_waits && !self->paused && !is_ending(self) &&
           active + more <= self->window;
}

static bool is_hungry(const Scheduler *self)
{
    return wants(self, REFILL);
}

static double elapsed(const Scheduler *self)
{
    return self->journal->progress.elapsed + (self->paused ? 0 : clock_now() - self->last_tick);
}

/* A run that goes by problem shares its time among them itself. Leaders from before a resume
 * get their final, however late it is. */
static void watch_clock(Scheduler *self)
{
    const Method *method = &self->plan->method;
    if (method->by_problem || !(method->time_budget > 0) || elapsed(self) < method->time_budget ||
        self->pipeline->out_of_time || self->pipeline->returning)
        return;
    self->feed_ended = true;
    pipeline_run_out_of_time(self->pipeline);
    journal_add_event(self->journal, "time budget",
                      "the time budget is spent, so the rest of the mesh is left out");
}

static void draw_candidates(Scheduler *self)
{
    watch_clock(self);
    pipeline_proceed(self->pipeline);
    self->feed_waits = false;
    for (guint drawn = 0; drawn < self->window && wants(self, drawn ? 1 : REFILL); drawn++) {
        SourceStep step = trial_source_next(self->source, elapsed(self), &self->pipeline->error);
        pipeline_admit(self->pipeline, step);
        self->feed_waits = step.kind == SOURCE_WAIT;
        self->feed_ended = step.kind == SOURCE_END;
        if (step.kind == SOURCE_BUSY)
            break;
    }
    if (self->feed_ended && !self->pipeline->out_of_time)
        self->journal->progress.total = trial_source_count(self->source);
    pipeline_proceed(self->pipeline);
}

static bool is_busy(const Scheduler *self)
{
    return thread_pools_builds_running(self->pools) || thread_pools_jobs_running(self->pools);
}

static Load current_load(const Scheduler *self)
{
    return (Load){
        (int)self->pipeline->builds->unstarted.length, thread_pools_builds_running(self->pools),
        device_queue_waiting(self->pipeline->device_queue) + warmup_waiting(self->pipeline->warmup),
        thread_pools_jobs_running(self->pools)};
}

static void start_tasks(Scheduler *self)
{
    bool take_turns = plan_device(self->plan, 0)->is_cpu;
    Load load = current_load(self);
    bool may_build = !take_turns || turns_allow_builds(&self->turns, &load, clock_now());
    for (SharedBuild *shared; may_build &&
                              thread_pools_builds_running(self->pools) < self->plan->build_jobs &&
                              (shared = pipeline_next_build(self->pipeline));)
        thread_pools_start_build(self->pools, shared);

    load = current_load(self);
    if (take_turns && !turns_allow_jobs(&load))
        return;
    bool last_call = !is_hungry(self) && !load.builds_waiting && !is_busy(self);
    for (Job job; jobs_next(self->pipeline, last_call, &job, self->slots); last_call = false)
        thread_pools_start_job(self->pools, job, self->slots);
}

static void take_task(Scheduler *self, Task *task)
{
    Pipeline *pipeline = self->pipeline;
    thread_pools_release(self->pools, task);
    if (task->error && !pipeline->error)
        pipeline->error = g_steal_pointer(&task->error);
    if (task->build)
        pipeline_take_build(pipeline, task->shared, g_steal_pointer(&task->build));
    else if (!task->shared)
        jobs_take(pipeline, task);
    self->journal->progress.spent[task->shared ? SPENT_BUILDING : SPENT_MEASURING] += task->seconds;
    task_free(task);
}

/* With nothing running, what has just been decided may have made more work. */
static bool may_wait(const Scheduler *self)
{
    return !is_hungry(self) && (is_busy(self) || self->paused);
}

/* Tasks that are done together share a commit. */
static void take_tasks(Scheduler *self)
{
    double wait = may_wait(self) ? self->last_tick + tick - clock_now() : 0;
    pthread_mutex_unlock(&self->lock);
    Task *task = thread_pools_await(self->pools, wait);
    pthread_mutex_lock(&self->lock);
    for (; task; task = thread_pools_await(self->pools, 0))
        take_task(self, task);
}

static void report(Scheduler *self, RunState state)
{
    Progress *progress = &self->journal->progress;
    double now = clock_now();
    progress->elapsed += self->paused ? 0 : now - self->last_tick;
    progress->builds = g_hash_table_size(self->pipeline->builds->by_command);
    self->last_tick = now;
    g_autoptr(GPtrArray) workers = thread_pools_list_workers(self->pools);
    journal_set_progress(self->journal, state, workers);
}

static void look_around(Scheduler *self)
{
    Request request = writer_request(self->journal->writer);
    if (request == REQUEST_STOP)
        cancel_fire(self->cancel);
    const char *device = thread_pools_awaited_device(self->pools);
    g_autofree char *note =
        device ? g_strdup_printf("waiting for %s, which another kbench is using", device) : NULL;
    journal_set_note(self->journal, note);
    report(self, request == REQUEST_PAUSE ? RUN_PAUSED : RUN_RUNNING);
    self->paused = request == REQUEST_PAUSE;
}

static bool is_complete(const Scheduler *self)
{
    return self->feed_ended && g_hash_table_size(self->pipeline->trials) == 0;
}

/* False once the run is over. */
static bool step(Scheduler *self)
{
    double before = clock_now();
    draw_candidates(self);
    self->journal->progress
        .spent[self->plan->method.by_problem ? SPENT_SEARCHING : SPENT_ENUMERATING] +=
        clock_now() - before;
    /* Before the next task starts, so that a crash can cost no more than what is under way. */
    journal_commit(self->journal);
    if (is_ending(self))
        cancel_fire(self->cancel);
    else if (!self->paused)
        start_tasks(self);
    return is_busy(self) || !(is_ending(self) || is_complete(self));
}

/* On a slot's thread. To wake ours, and be woken for the next job, would take as long as the step.
 */
static bool step_in(void *context, Task *task)
{
    Scheduler *self = context;
    if (pthread_mutex_trylock(&self->lock) != 0)
        return false;
    take_task(self, task);
    if (!step(self) || !may_wait(self))
        thread_pools_wake(self->pools);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void loop(Scheduler *self)
{
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_lock(&self->lock);
    thread_pools_offer_jobs(self->pools, step_in, self);
    while (step(self)) {
        take_tasks(self);
        if (clock_now() >= self->last_tick + tick)
            look_around(self);
    }
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_destroy(&self->lock);
}

static void leave_note(Scheduler *self)
{
    /* The error itself is told by whoever gets it. */
    g_free(self->journal->progress.note);
    self->journal->progress.note =
        self->pipeline->error ? g_strdup(self->pipeline->error->message) : NULL;
    if (!self->pipeline->error && builds_are_all_equal(self->pipeline->builds)) {
        g_autofree char *note =
            g_strdup_printf("all %d builds gave the same binary, so the parameters do not seem to "
                            "reach the compiler or the code",
                            self->pipeline->builds->binaries);
        journal_set_note(self->journal, note);
    }
}

RunState scheduler_run(const SchedulerParts *parts, GError **error)
{
    Scheduler self = {parts->plan,    parts->source, parts->pools,
                      parts->journal, parts->cancel, .last_tick = clock_now()};
    self.pipeline = pipeline_new(self.plan, self.source, self.journal, parts->past, parts->seed);
    self.window = WINDOW * MIN(self.plan->devices->len, 8);
    self.slots = g_new(int, self.plan->devices->len);
    loop(&self);

    RunState state = is_complete(&self) && !self.journal->error ? RUN_DONE : RUN_STOPPED;
    if (state == RUN_DONE)
        self.journal->progress.total = self.journal->progress.finished;
    leave_note(&self);
    report(&self, state);
    const GError *failure = self.journal->error ? self.journal->error : self.pipeline->error;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    pipeline_free(self.pipeline);
    g_free(self.slots);
    return state;
}

static const double turn_seconds = 3;

bool turns_allow_builds(Turns *turns, const Load *load, double now)
{
    if (load->jobs_running || !load->builds_waiting) {
        turns->build_until = 0;
        return false;
    }
    if (!load->jobs_waiting && !load->builds_running)
        turns->build_until = now + (turns->turns++ ? turn_seconds : 0);
    return !load->jobs_waiting || now < turns->build_until;
}

bool turns_allow_jobs(const Load *load)
{
    return !load->builds_running;
}
