/* The scheduler repeats one step until the run is over:
 *
 *   1. It draws trials from the source into the pipeline, up to a window, so that a large mesh is
 *      never held in memory.
 *   2. It commits the journal. This comes before anything new starts, so a crash costs only the
 *      builds and measurements that were under way.
 *   3. It starts every build and job for which there is a free thread or device.
 *
 * When the source has ended and all its trials are finished, the last stage (winners.c) takes the
 * place of the source and the policy, and the same steps go on.
 *
 * Between steps it waits for tasks to end, and hands their outcomes to the pipeline. Ten times a
 * second it also reports progress, and looks in the history for a request to pause or stop.
 *
 * One mutex guards the source, the policy, the pipeline and the journal, so none of them needs a
 * lock of its own. The scheduler has a thread, but any thread that holds the mutex may take a step.
 * A device's thread does so when it has finished a job and finds the mutex free, which saves two
 * wake-ups for each point.
 *
 * To stop, the scheduler fires `cancel` and waits for the running tasks. Unfinished trials are then
 * freed, and a resume rebuilds them from their attempts in the history. */
#include "engine/scheduler.h"

#include <pthread.h>

#include "base/units.h"

static const double tick_seconds = 0.1;
/* Where the CPU is the device, builds get it for this long at a time. */
static const double build_turn_seconds = 3;
/* This many trials may be under way for each slot, up to eight slots. Several slots must see far
 * enough into the mesh to find a problem each. */
enum { WINDOW = 4096 };
/* The window is filled up once it has room for this many trials. Drawing them one at a time, each
 * after a benchmark has evicted our data from the CPU's caches, would cost several times as much.
 */
enum { REFILL = 64 };

typedef enum { SOURCE_IS_OPEN, SOURCE_IS_WAITING, SOURCE_HAS_ENDED } SourceState;

typedef struct {
    Pipeline *pipeline;
    Journal *journal;
    ThreadPools *pools;
    Cancel *cancel;
    double time_budget;
    TrialSource *last_source; /* NULL once it has taken over */
    Policy *last_policy;
    const SchedulerParts *parts;
    bool steered;

    pthread_mutex_t lock;
    guint window;
    int *slots; /* room for the slots of one job */
    SourceState source_state;
    bool paused;
    double last_tick;
    int build_turns;       /* how many have begun */
    double build_turn_end; /* on clock_now's clock */
} Scheduler;

static bool is_stopping(const Scheduler *self)
{
    return self->pipeline->error || self->journal->error || cancel_fired(self->cancel);
}

static bool is_drained(const Scheduler *self)
{
    return self->source_state == SOURCE_HAS_ENDED && g_hash_table_size(self->pipeline->trials) == 0;
}

static bool is_complete(const Scheduler *self)
{
    return is_drained(self) && !self->last_source;
}

static bool is_busy(const Scheduler *self)
{
    return thread_pools_running(self->pools, TASK_BUILD) ||
           thread_pools_running(self->pools, TASK_JOB);
}

/* Trials that have results and only wait for their race to end take no room in the window. */
static bool wants_trials(const Scheduler *self, guint count)
{
    guint active = g_hash_table_size(self->pipeline->trials) - self->pipeline->recorded;
    return self->source_state == SOURCE_IS_OPEN && !self->paused && !self->steered &&
           !is_stopping(self) && active + count <= self->window;
}

static double elapsed(const Scheduler *self)
{
    double since_tick = self->paused ? 0 : clock_now() - self->last_tick;
    return self->journal->runs[0].progress.elapsed + since_tick;
}

/* Leaders from before a resume get their final, however late it is. */
static void check_time_budget(Scheduler *self)
{
    if (!(self->time_budget > 0) || elapsed(self) < self->time_budget ||
        self->pipeline->out_of_time || self->pipeline->awaited_leaders)
        return;
    self->source_state = SOURCE_HAS_ENDED;
    pipeline_run_out_of_time(self->pipeline);
    journal_add_fact(self->journal, "time budget",
                     "the time budget is spent, so the rest of the mesh is left out");
}

/* The winners are made sure of even when the time budget is spent. */
static void begin_last_stage(Scheduler *self)
{
    pipeline_switch(self->pipeline, g_steal_pointer(&self->last_source), self->last_policy);
    self->source_state = SOURCE_IS_OPEN;
    self->time_budget = 0;
}

static void draw_trials(Scheduler *self)
{
    if (is_drained(self) && self->last_source)
        begin_last_stage(self);
    TrialSource *source = self->pipeline->source;
    check_time_budget(self);
    pipeline_proceed(self->pipeline);
    if (self->source_state == SOURCE_IS_WAITING)
        self->source_state = SOURCE_IS_OPEN;
    for (guint drawn = 0; drawn < self->window && wants_trials(self, drawn ? 1 : REFILL); drawn++) {
        SourceStep step = source->ops->next(source, elapsed(self), &self->pipeline->error);
        pipeline_admit(self->pipeline, step);
        if (step.kind == SOURCE_BUSY)
            break;
        if (step.kind == SOURCE_WAIT)
            self->source_state = SOURCE_IS_WAITING;
        if (step.kind == SOURCE_END) {
            self->source_state = SOURCE_HAS_ENDED;
            journal_end_trials(self->journal);
        }
    }
    pipeline_proceed(self->pipeline);
}

/* Where the CPU is the device, builds and measurements take turns. A turn of builds begins when
 * there is nothing to measure, and lasts a few seconds, so that the build pool is seldom idle. The
 * first turn is a single wave of builds, so that results come early. */
static bool is_turn_of_builds(Scheduler *self)
{
    const Pipeline *pipeline = self->pipeline;
    if (thread_pools_running(self->pools, TASK_JOB) || !pipeline->builds->unstarted.length) {
        self->build_turn_end = 0;
        return false;
    }
    if (device_queue_waiting(pipeline->device_queue) || warmup_waiting(pipeline->warmup))
        return clock_now() < self->build_turn_end;
    if (!thread_pools_running(self->pools, TASK_BUILD)) {
        self->build_turn_end = clock_now() + (self->build_turns ? build_turn_seconds : 0);
        self->build_turns++;
    }
    return true;
}

static void start_builds(Scheduler *self)
{
    while (thread_pools_running(self->pools, TASK_BUILD) < self->pipeline->plan->build_jobs) {
        SharedBuild *shared = pipeline_next_build(self->pipeline);
        if (!shared)
            return;
        thread_pools_start_build(self->pools, shared);
    }
}

static void start_jobs(Scheduler *self)
{
    bool is_idle =
        !wants_trials(self, REFILL) && !self->pipeline->builds->unstarted.length && !is_busy(self);
    for (Job job; pipeline_next_job(self->pipeline, is_idle, &job, self->slots); is_idle = false)
        thread_pools_start_job(self->pools, job, self->slots);
}

static void start_tasks(Scheduler *self)
{
    bool take_turns = plan_device(self->pipeline->plan, 0)->is_cpu;
    if (!take_turns || is_turn_of_builds(self))
        start_builds(self);
    if (!take_turns || !thread_pools_running(self->pools, TASK_BUILD))
        start_jobs(self);
}

/* Returns false once the run is over. */
static bool step(Scheduler *self)
{
    double before = clock_now();
    draw_trials(self);
    Spent activity = self->pipeline->source->ops->activity;
    self->journal->runs[0].progress.spent[activity] += clock_now() - before;
    journal_commit(self->journal);
    /* A pause waits for the end of a lock group, whose jobs must follow each other closely. */
    if (is_stopping(self))
        cancel_fire(self->cancel);
    else if (!(self->paused || self->steered) || thread_pools_in_lock_group(self->pools))
        start_tasks(self);
    thread_pools_end_idle_lock_groups(self->pools);
    return is_busy(self) || !(is_stopping(self) || is_complete(self) || self->steered);
}

static void take_task(Scheduler *self, Task *task)
{
    double seconds = thread_pools_release(self->pools, task);
    if (task->kind == TASK_JOB)
        self->journal->runs[task->job.trial->run].progress.spent[SPENT_MEASURING] += seconds;
    else
        self->journal->runs[0].progress.spent[SPENT_BUILDING] += seconds;
    pipeline_take_task(self->pipeline, task);
    task_free(task);
}

/* With nothing running, the last step may have made more work, so the next must follow at once. */
static bool may_sleep(const Scheduler *self)
{
    return !wants_trials(self, REFILL) && (is_busy(self) || self->paused);
}

/* Takes all the tasks that have ended, so that they share a commit. */
static void await_tasks(Scheduler *self)
{
    double seconds = may_sleep(self) ? self->last_tick + tick_seconds - clock_now() : 0;
    pthread_mutex_unlock(&self->lock);
    Task *task = thread_pools_await(self->pools, seconds);
    pthread_mutex_lock(&self->lock);
    for (; task; task = thread_pools_await(self->pools, 0))
        take_task(self, task);
}

/* This is the TaskTaker, which runs on a device's thread. */
static bool step_if_free(void *context, Task *task)
{
    Scheduler *self = context;
    if (pthread_mutex_trylock(&self->lock) != 0)
        return false;
    take_task(self, task);
    if (!step(self) || !may_sleep(self))
        thread_pools_wake(self->pools);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void report_progress(Scheduler *self, RunState state)
{
    double now = clock_now();
    for (int i = 0; i < self->journal->run_count && !self->paused; i++)
        self->journal->runs[i].progress.elapsed += now - self->last_tick;
    self->last_tick = now;
    self->journal->runs[0].progress.builds = g_hash_table_size(self->pipeline->builds->by_command);
    g_autoptr(GPtrArray) workers = thread_pools_list_workers(self->pools);
    journal_set_progress(self->journal, state, workers);
}

static void check_steering(Scheduler *self)
{
    const SchedulerParts *parts = self->parts;
    self->steered |= parts->is_steered && parts->is_steered(parts->context);
}

static void tick(Scheduler *self)
{
    Request request = journal_request(self->journal);
    if (request == REQUEST_STOP)
        cancel_fire(self->cancel);
    const char *device = thread_pools_awaited_device(self->pools);
    g_autofree char *note =
        device ? g_strdup_printf("waiting for %s, which another kbench is using", device) : NULL;
    journal_set_note(self->journal, note, true);
    bool pauses = request == REQUEST_PAUSE && !self->parts->is_interlude;
    report_progress(self, pauses ? RUN_PAUSED : RUN_RUNNING);
    self->paused = pauses;
    check_steering(self);
}

static void loop(Scheduler *self)
{
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_lock(&self->lock);
    thread_pools_offer_jobs(self->pools, step_if_free, self);
    while (step(self)) {
        await_tasks(self);
        if (clock_now() >= self->last_tick + tick_seconds)
            tick(self);
    }
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_destroy(&self->lock);
}

/* An error is stored as the run's note but not sent, because the engine's caller reports it. */
static void set_last_note(Scheduler *self)
{
    const Pipeline *pipeline = self->pipeline;
    journal_set_note(self->journal, pipeline->error ? pipeline->error->message : NULL, false);
    if (pipeline->error || !builds_are_all_equal(pipeline->builds))
        return;
    g_autofree char *note =
        g_strdup_printf("all %d builds gave the same binary, so the parameters do not seem to "
                        "reach the compiler or the code",
                        pipeline->builds->binaries);
    journal_set_note(self->journal, note, true);
}

RunState scheduler_run(const SchedulerParts *parts, GError **error)
{
    Scheduler self = {
        .pipeline = pipeline_new(&parts->pipeline),
        .journal = parts->pipeline.journal,
        .pools = parts->pools,
        .cancel = parts->cancel,
        .time_budget = parts->time_budget,
        .last_source = parts->last_source,
        .last_policy = parts->last_policy,
        .parts = parts,
        .paused = !parts->is_interlude && journal_request(parts->pipeline.journal) == REQUEST_PAUSE,
        .window = WINDOW * MIN(parts->pipeline.slots, 8),
        .slots = g_new(int, parts->pipeline.slots),
        .last_tick = clock_now(),
    };
    loop(&self);

    RunState state = is_complete(&self) && !self.journal->error ? RUN_DONE : RUN_STOPPED;
    if (state == RUN_STOPPED)
        pipeline_stop(self.pipeline);
    check_steering(&self);
    bool is_given_up = parts->is_optional && !self.pipeline->error && !self.journal->error &&
                       journal_request(self.journal) == REQUEST_STOP;
    if (is_given_up || (!is_stopping(&self) && (self.steered || parts->is_interlude)))
        state = RUN_RUNNING;
    set_last_note(&self);
    report_progress(&self, state);
    const GError *failure = self.journal->error ? self.journal->error : self.pipeline->error;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    pipeline_free(self.pipeline);
    g_free(self.slots);
    return state;
}
