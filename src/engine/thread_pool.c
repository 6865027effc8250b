/* Each thread has an inbox, and does one task at a time. It holds a lock that all kbench processes
 * respect while it works: a build shares the CPU's lock with other builds, and a job holds the
 * locks of its devices alone. A task that has ended goes to one queue, where the scheduler waits.
 */
#include "engine/thread_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/reaper.h"
#include "base/text.h"
#include "base/units.h"
#include "build/builder.h"
#include "runner/library.h"

/* A job that only warms a device up asks a kernel for this many launches. */
enum { WARM_UP_SAMPLES = 8 };

/* GAsyncQueue would do, but ThreadSanitizer cannot see GLib's locks. An item of NULL only ends a
 * wait. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    GQueue tasks;
} TaskQueue;

typedef struct {
    ThreadPools *pools;
    pthread_t id;
    TaskQueue inbox;
    const Device *device; /* For a build thread it is the CPU. */
    Lock *lock;           /* the device's */
    int lock_group;       /* that of its last job, until the group is ended; else 0 */
    bool has_lock;        /* The lock is held from one job of that group to the next. */
    const Point *point;   /* what it works on; NULL when it is idle */
    double since;
    struct {
        const Runner *runner;
        void *state;
    } runs[MAX_RUNS]; /* what each run's runner keeps between jobs, such as a worker process */
} PoolThread;

struct ThreadPools {
    const Plan *plan;
    Builder builder;
    Device cpu;
    TaskQueue ended;
    TaskTaker *taker;
    void *taker_context;
    int running[TASK_KIND_COUNT];
    int builders, count;
    PoolThread threads[]; /* the build threads, and then one for each slot */
};

static void queue_init(TaskQueue *queue)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->filled, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&queue->lock, NULL);
}

static void queue_clear(TaskQueue *queue)
{
    g_queue_clear(&queue->tasks);
    pthread_cond_destroy(&queue->filled);
    pthread_mutex_destroy(&queue->lock);
}

static void queue_push(TaskQueue *queue, Task *task)
{
    pthread_mutex_lock(&queue->lock);
    g_queue_push_tail(&queue->tasks, task);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->filled);
}

static Task *queue_pop(TaskQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (g_queue_is_empty(&queue->tasks))
        pthread_cond_wait(&queue->filled, &queue->lock);
    Task *task = g_queue_pop_head(&queue->tasks);
    pthread_mutex_unlock(&queue->lock);
    return task;
}

static Task *queue_pop_within(TaskQueue *queue, double seconds)
{
    double end = clock_now() + seconds;
    struct timespec deadline = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    pthread_mutex_lock(&queue->lock);
    while (seconds > 0 && g_queue_is_empty(&queue->tasks) &&
           pthread_cond_timedwait(&queue->filled, &queue->lock, &deadline) == 0)
        continue;
    Task *task = g_queue_pop_head(&queue->tasks);
    pthread_mutex_unlock(&queue->lock);
    return task;
}

static PoolThread *slot_thread(ThreadPools *pools, int slot)
{
    return &pools->threads[pools->builders + slot];
}

/* The link is only for people and their scripts, so it is no error if it cannot be made. */
static void link_binary(const Plan *plan, const SharedBuild *shared, const char *binary)
{
    g_autofree char *link = plan_binary_link(plan, shared->dir, shared->point);
    unlink(link);
    if (!folder_make(shared->dir, NULL))
        return;
    if (compile_command_made_library(plan->compile, binary))
        library_write_script(plan, binary, link, NULL);
    else if (symlink(binary, link) != 0)
        file_copy(binary, link, NULL);
}

static void do_build(const PoolThread *thread, Task *task)
{
    const Plan *plan = thread->pools->plan;
    const Builder *builder = &thread->pools->builder;
    const Point *point = task->shared->point;
    if (!lock_take(thread->lock, LOCK_SHARED, builder->cancel))
        return;
    tracker_begin_build(plan->tracker);
    g_autoptr(Build) build = builder_build(builder, point, &task->error);
    bool built = build != NULL;
    if (built && build->path && plan->runner->build_more)
        built = plan->runner->build_more(plan, builder, point, &task->error);
    tracker_end_build(plan->tracker);
    lock_release(thread->lock);
    if (!built || !run_inputs_record(plan->inputs, (const char **)build->inputs, &task->error))
        return;
    if (build->path)
        link_binary(plan, task->shared, build->path);
    task->build = g_steal_pointer(&build);
}

static int compare_devices(const void *left, const void *right)
{
    const PoolThread *a = *(PoolThread *const *)left;
    const PoolThread *b = *(PoolThread *const *)right;
    return strcmp(a->device->identity, b->device->identity);
}

static void unlock_device(PoolThread *thread)
{
    if (thread->has_lock)
        lock_release(thread->lock);
    thread->has_lock = false;
}

static bool lock_device(PoolThread *thread, const Cancel *cancel)
{
    if (!thread->has_lock)
        thread->has_lock = lock_take(thread->lock, LOCK_EXCLUSIVE, cancel);
    return thread->has_lock;
}

/* Every process locks devices in the same order, so that no two can deadlock. */
static Attempt *measure_with_locks(ThreadPools *pools, Task *task, const SampleRequest *request)
{
    int count = request->device_count;
    g_autofree PoolThread **holders = g_new(PoolThread *, count);
    for (int i = 0; i < count; i++)
        holders[i] = slot_thread(pools, task->slots[i]);
    qsort(holders, count, sizeof(PoolThread *), compare_devices);
    bool locked = true;
    for (int i = 0; locked && i < count; i++)
        locked = lock_device(holders[i], request->cancel);
    const Plan *plan = task->job.trial->plan;
    Attempt *attempt = locked ? runner_take(plan, request, &task->error) : NULL;
    for (int i = 0; !task->job.lock_group && i < count; i++)
        unlock_device(holders[i]);
    return attempt;
}

/* Returns "cuda:0" or "cuda:0+cuda:1", interned. */
static const char *name_devices(const SampleRequest *request)
{
    g_autoptr(GString) names = g_string_new(request->devices[0]->name);
    for (int i = 1; i < request->device_count; i++)
        g_string_append_printf(names, "+%s", request->devices[i]->name);
    return text_intern(names->str);
}

static void do_job(PoolThread *thread, Task *task)
{
    ThreadPools *pools = thread->pools;
    const Trial *trial = task->job.trial;
    const Plan *plan = trial->plan;
    g_autofree const Device **devices = g_new(const Device *, trial->width);
    for (int i = 0; i < trial->width; i++)
        devices[i] = plan_device(plan, task->slots[i]);
    thread->runs[trial->run].runner = plan->runner;
    SampleRequest request = {
        .point = trial->point,
        .binary = trial->build ? trial->build->path : NULL,
        .dir = trial->dir,
        .devices = devices,
        .device_count = trial->width,
        .phase = task->job.warms_up ? PHASE_WARM_UP : task->job.phase,
        .samples = task->job.warms_up ? WARM_UP_SAMPLES : task->job.samples,
        .full_check = task->job.full_check && !task->job.warms_up,
        .layout = task->job.layout,
        .cutoff_ms = task->job.cutoff_ms,
        .cancel = pools->builder.cancel,
        .builder = &pools->builder,
        .state = &thread->runs[trial->run].state,
    };
    g_autoptr(Attempt) attempt = measure_with_locks(pools, task, &request);
    if (!attempt)
        return;
    if (attempt->status != STATUS_OK && request.binary && access(request.binary, F_OK) != 0) {
        fail_work(&task->error, "%s was deleted during the run", request.binary);
        return;
    }
    attempt->phase = attempt_was_cut_off(attempt) ? PHASE_SAMPLE : request.phase;
    attempt->device = name_devices(&request);
    task->attempt = g_steal_pointer(&attempt);
}

static void *serve(void *data)
{
    PoolThread *thread = data;
    ThreadPools *pools = thread->pools;
    for (Task *task; (task = queue_pop(&thread->inbox));) {
        if (task->kind == TASK_BUILD)
            do_build(thread, task);
        else
            do_job(thread, task);
        if (task->kind == TASK_BUILD || !pools->taker(pools->taker_context, task))
            queue_push(&pools->ended, task);
    }
    return NULL;
}

static bool start_thread(ThreadPools *pools, const Device *device, GError **error)
{
    Lock *lock = device_lock_new(device, error);
    if (!lock)
        return false;
    PoolThread *thread = &pools->threads[pools->count];
    *thread = (PoolThread){.pools = pools, .device = device, .lock = lock};
    queue_init(&thread->inbox);
    int cause = pthread_create(&thread->id, NULL, serve, thread);
    if (cause) {
        queue_clear(&thread->inbox);
        lock_free(lock);
        return fail_work(error, "cannot start a thread: %s", g_strerror(cause));
    }
    pools->count++;
    return true;
}

ThreadPools *thread_pools_new(const Plan *plan, int slots, const char *run_uuid,
                              const Cancel *cancel, GError **error)
{
    if (!reaper_start(error))
        return NULL;
    int builders = plan_builds(plan) ? plan->build_jobs : 0;
    ThreadPools *pools = g_malloc0(sizeof(ThreadPools) + (builders + slots) * sizeof(PoolThread));
    pools->plan = plan;
    pools->builder = (Builder){plan->compile, plan_cache_query(plan, run_uuid), plan->build_timeout,
                               cancel, compile_server_new()};
    pools->cpu = device_cpu();
    pools->builders = builders;
    queue_init(&pools->ended);
    for (int i = 0; i < builders + slots; i++) {
        const Device *device = i < builders ? &pools->cpu : plan_device(plan, i - builders);
        if (!start_thread(pools, device, error)) {
            thread_pools_free(pools);
            return NULL;
        }
    }
    return pools;
}

void thread_pools_free(ThreadPools *pools)
{
    for (PoolThread *thread = pools->threads; thread < pools->threads + pools->count; thread++) {
        queue_push(&thread->inbox, NULL);
        pthread_join(thread->id, NULL);
        queue_clear(&thread->inbox);
        for (int run = 0; run < MAX_RUNS; run++) {
            if (thread->runs[run].state)
                thread->runs[run].runner->close(thread->runs[run].state);
        }
        lock_free(thread->lock);
    }
    queue_clear(&pools->ended);
    compile_server_free(pools->builder.compile_server);
    reaper_stop();
    g_free(pools);
}

int thread_pools_running(const ThreadPools *pools, TaskKind kind)
{
    return pools->running[kind];
}

static void occupy(PoolThread *thread, const Point *point)
{
    g_assert(!thread->point);
    thread->point = point;
    thread->since = clock_calendar();
}

void thread_pools_start_build(ThreadPools *pools, SharedBuild *shared)
{
    g_assert(pools->running[TASK_BUILD] < pools->builders);
    Task *task = g_new(Task, 1);
    *task = (Task){.kind = TASK_BUILD, .shared = shared};
    while (pools->threads[task->thread].point)
        task->thread++;
    occupy(&pools->threads[task->thread], shared->point);
    pools->running[TASK_BUILD]++;
    queue_push(&pools->threads[task->thread].inbox, task);
}

void thread_pools_start_job(ThreadPools *pools, Job job, const int *slots)
{
    Task *task = g_malloc(sizeof(Task) + job.trial->width * sizeof(int));
    *task = (Task){.kind = TASK_JOB, .job = job, .thread = slots[0]};
    for (int i = 0; i < job.trial->width; i++) {
        PoolThread *thread = slot_thread(pools, slots[i]);
        task->slots[i] = slots[i];
        occupy(thread, job.trial->point);
        if (job.lock_group && thread->lock_group != job.lock_group)
            unlock_device(thread);
        thread->lock_group = job.lock_group;
    }
    pools->running[TASK_JOB]++;
    queue_push(&slot_thread(pools, task->thread)->inbox, task);
}

Task *thread_pools_await(ThreadPools *pools, double seconds)
{
    return queue_pop_within(&pools->ended, seconds);
}

void thread_pools_wake(ThreadPools *pools)
{
    queue_push(&pools->ended, NULL);
}

void thread_pools_offer_jobs(ThreadPools *pools, TaskTaker *taker, void *context)
{
    pools->taker = taker;
    pools->taker_context = context;
}

double thread_pools_release(ThreadPools *pools, const Task *task)
{
    bool is_job = task->kind == TASK_JOB;
    PoolThread *thread = is_job ? slot_thread(pools, task->thread) : &pools->threads[task->thread];
    thread->point = NULL;
    for (int i = 1; is_job && i < task->job.trial->width; i++)
        slot_thread(pools, task->slots[i])->point = NULL;
    pools->running[task->kind]--;
    return clock_calendar() - thread->since;
}

bool thread_pools_in_lock_group(const ThreadPools *pools)
{
    for (int i = pools->builders; i < pools->count; i++) {
        if (pools->threads[i].lock_group)
            return true;
    }
    return false;
}

void thread_pools_end_idle_lock_groups(ThreadPools *pools)
{
    for (int i = pools->builders; i < pools->count; i++) {
        PoolThread *thread = &pools->threads[i];
        if (thread->lock_group && !thread->point) {
            unlock_device(thread);
            thread->lock_group = 0;
        }
    }
}

/* A build is described by the parameters that are compiled in. */
static char *describe_build(const Point *point)
{
    g_autoptr(Point) defines = point_copy(point);
    defines->count = 0;
    for (int i = 0; i < point->count; i++) {
        if (!(point->bindings[i].param.flags & PARAM_RUNTIME))
            defines->bindings[defines->count++] = point->bindings[i];
    }
    return point_describe(defines);
}

GPtrArray *thread_pools_list_workers(const ThreadPools *pools)
{
    GPtrArray *workers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
    for (int i = 0; i < pools->count; i++) {
        const PoolThread *thread = &pools->threads[i];
        bool builds = i < pools->builders;
        Worker *worker = g_new0(Worker, 1);
        worker->name = builds ? g_strdup_printf("cc %d", i + 1) : g_strdup(thread->device->name);
        if (thread->point)
            worker->activity =
                builds ? describe_build(thread->point) : point_describe(thread->point);
        worker->since = thread->since;
        g_ptr_array_add(workers, worker);
    }
    return workers;
}

const char *thread_pools_awaited_device(const ThreadPools *pools)
{
    for (int i = 0; i < pools->count; i++) {
        if (lock_is_waiting(pools->threads[i].lock))
            return pools->threads[i].device->name;
    }
    return NULL;
}
