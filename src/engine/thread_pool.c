#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "build/builder.h"
#include "engine/thread_pool.h"

struct Queue {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    GQueue items;
};

Queue *queue_new(void)
{
    Queue *queue = g_new0(Queue, 1);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->filled, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

void queue_free(Queue *queue)
{
    g_queue_clear(&queue->items);
    pthread_cond_destroy(&queue->filled);
    pthread_mutex_destroy(&queue->lock);
    g_free(queue);
}

void queue_push(Queue *queue, void *item)
{
    pthread_mutex_lock(&queue->lock);
    g_queue_push_tail(&queue->items, item);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->filled);
}

void *queue_pop(Queue *queue, double seconds)
{
    double end = clock_now() + seconds;
    struct timespec deadline = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    pthread_mutex_lock(&queue->lock);
    while (seconds > 0 && g_queue_is_empty(&queue->items) &&
           pthread_cond_timedwait(&queue->filled, &queue->lock, &deadline) == 0)
        continue;
    void *item = g_queue_pop_head(&queue->items);
    pthread_mutex_unlock(&queue->lock);
    return item;
}

typedef struct {
    Pool *pool;
    Queue *inbox; /* the member itself, as a task, tells it to end */
    pthread_t thread;
} Member;

struct Pool {
    PoolFunc *work;
    void *context;
    int size;
    Member members[];
};

static void *serve(void *self)
{
    Member *member = self;
    for (void *task; (task = queue_pop(member->inbox, 3600)) != member;) {
        if (task)
            member->pool->work(member->pool->context, task);
    }
    return NULL;
}

Pool *pool_new(int size, PoolFunc *work, void *context)
{
    Pool *pool = g_malloc0(sizeof(Pool) + size * sizeof(Member));
    *pool = (Pool){work, context, size};
    for (Member *member = pool->members; member < pool->members + size; member++) {
        *member = (Member){.pool = pool, .inbox = queue_new()};
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            g_error("cannot start a thread");
    }
    return pool;
}

void pool_free(Pool *pool)
{
    for (Member *member = pool->members; member < pool->members + pool->size; member++) {
        queue_push(member->inbox, member);
        pthread_join(member->thread, NULL);
        queue_free(member->inbox);
    }
    g_free(pool);
}

void pool_submit(Pool *pool, int member, void *task)
{
    queue_push(pool->members[member].inbox, task);
}

/* A member of either pool. */
typedef struct Slot {
    const Device *device; /* whose lock it takes: the CPU for a builder */
    Lock *lock;
    const Point *point; /* what it is at; NULL when idle */
    double since;
    void *state; /* the sampler's */
} Slot;

struct ThreadPools {
    const Plan *plan;
    Builder builder;
    Device cpu;
    Queue *done; /* the crew itself, as a task, only ends a wait */
    TaskTaker *taker;
    void *taker_context;
    Pool *build_pool, *exec_pool;
    int builders, slots;
    int builds_running, jobs_running;
    Slot hands[]; /* the builders, then the slots */
};

void task_free(Task *task)
{
    g_clear_pointer(&task->build, build_free);
    g_clear_pointer(&task->attempt, attempt_free);
    g_clear_error(&task->error);
    g_free(task);
}

/* It is only for people and their scripts, so a folder that takes no links is no error. */
static void link_binary(const Plan *plan, const SharedBuild *shared, const char *binary)
{
    g_autofree char *link = plan_binary_link(plan, shared->dir, shared->point);
    unlink(link);
    if (folder_make(shared->dir, NULL) && symlink(binary, link) != 0)
        file_copy(binary, link, NULL);
}

static void do_build(const ThreadPools *pools, Task *task)
{
    if (!lock_take(task->hand->lock, LOCK_SHARED, pools->builder.cancel))
        return;
    const Runner *runner = pools->plan->runner;
    task->build = builder_build(&pools->builder, task->shared->point, &task->error);
    if (task->build && task->build->path && runner->build_more &&
        !runner->build_more(pools->plan, &pools->builder, task->shared->point, &task->error))
        g_clear_pointer(&task->build, build_free);
    lock_release(task->hand->lock);
    Pins *pins = pools->plan->pins;
    if (task->build && !(pins_hold(pins, (const char **)pools->plan->sources, &task->error) &&
                         pins_hold(pins, (const char **)task->build->inputs, &task->error)))
        g_clear_pointer(&task->build, build_free);
    if (task->build && task->build->path)
        link_binary(pools->plan, task->shared, task->build->path);
}

static Slot *slot_hand(ThreadPools *pools, int slot)
{
    return &pools->hands[pools->builders + slot];
}

static int compare_hands(const void *a, const void *b)
{
    return strcmp((*(Slot *const *)a)->device->identity, (*(Slot *const *)b)->device->identity);
}

/* Every process takes its locks in one order, so that none waits for another in a ring. */
static Attempt *take_with_locks(ThreadPools *pools, Task *task, const SampleRequest *request)
{
    g_autofree Slot **hands = g_new(Slot *, request->device_count);
    for (int i = 0; i < request->device_count; i++)
        hands[i] = slot_hand(pools, task->slots[i]);
    qsort(hands, request->device_count, sizeof(Slot *), compare_hands);
    int held = 0;
    while (held < request->device_count &&
           lock_take(hands[held]->lock, LOCK_EXCLUSIVE, request->cancel))
        held++;
    Attempt *attempt = held == request->device_count
                           ? pools->plan->runner->take(pools->plan, request, &task->error)
                           : NULL;
    while (held)
        lock_release(hands[--held]->lock);
    return attempt;
}

/* cuda:0, or cuda:0+cuda:1 */
static const char *name_devices(const SampleRequest *request)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < request->device_count; i++)
        g_string_append(i ? g_string_append_c(names, '+') : names, request->devices[i]->name);
    return text_intern(names->str);
}

static void do_job(ThreadPools *pools, Task *task)
{
    const Trial *trial = task->job.trial;
    g_autofree const Device **devices = g_new(const Device *, trial->width);
    for (int i = 0; i < trial->width; i++)
        devices[i] = plan_device(pools->plan, task->slots[i]);
    SampleRequest request = {
        .point = trial->point,
        .binary = trial->build ? trial->build->path : NULL,
        .dir = trial->dir,
        .devices = devices,
        .device_count = trial->width,
        .phase = task->job.warms_up ? PHASE_WARM_UP : task->job.phase,
        .samples = task->job.warms_up ? 8 : task->job.samples,
        .cancel = pools->builder.cancel,
        .builder = &pools->builder,
        .state = &task->hand->state,
    };
    g_autoptr(Attempt) attempt = take_with_locks(pools, task, &request);
    if (attempt && attempt->status != STATUS_OK && request.binary &&
        access(request.binary, F_OK) != 0) {
        fail_work(&task->error, "%s was deleted during the run", request.binary);
        return;
    }
    /* A binary is past changing; a script is read anew each time. */
    if (!attempt ||
        (!request.binary &&
         !pins_hold(pools->plan->pins, (const char **)pools->plan->sources, &task->error)))
        return;
    attempt->phase = request.phase;
    attempt->device = name_devices(&request);
    task->attempt = g_steal_pointer(&attempt);
}

static void work_on_build(void *context, void *task)
{
    ThreadPools *pools = context;
    do_build(pools, task);
    queue_push(pools->done, task);
}

static void work_on_job(void *context, void *task)
{
    ThreadPools *pools = context;
    do_job(pools, task);
    if (!pools->taker(pools->taker_context, task))
        queue_push(pools->done, task);
}

ThreadPools *thread_pools_new(const Plan *plan, const char *run_uuid, const Cancel *cancel,
                              GError **error)
{
    int builders = plan->compile ? plan->build_jobs : 0, slots = (int)plan->devices->len;
    ThreadPools *pools = g_malloc0(sizeof(ThreadPools) + (builders + slots) * sizeof(Slot));
    CacheQuery query = plan_cache_query(plan, run_uuid);
    *pools = (ThreadPools){
        plan,
        {plan->compile, query, plan->build_timeout, cancel, plan->pins, compile_server_new()},
        device_cpu(),
        queue_new(),
        .builders = builders,
        .slots = slots};
    pools->build_pool = pool_new(builders, work_on_build, pools);
    pools->exec_pool = pool_new(slots, work_on_job, pools);
    for (int i = 0; i < builders + slots; i++) {
        Slot *hand = &pools->hands[i];
        hand->device = i < builders ? &pools->cpu : plan_device(plan, i - builders);
        if (!(hand->lock = device_lock_new(hand->device, error))) {
            thread_pools_free(pools);
            return NULL;
        }
    }
    return pools;
}

void thread_pools_free(ThreadPools *pools)
{
    pool_free(pools->build_pool);
    pool_free(pools->exec_pool);
    queue_free(pools->done);
    compile_server_free(pools->builder.compile_server);
    for (int i = 0; i < pools->builders + pools->slots; i++) {
        if (pools->hands[i].state)
            pools->plan->runner->close(pools->hands[i].state);
        lock_free(pools->hands[i].lock);
    }
    g_free(pools);
}

int thread_pools_builds_running(const ThreadPools *pools)
{
    return pools->builds_running;
}

int thread_pools_jobs_running(const ThreadPools *pools)
{
    return pools->jobs_running;
}

static void occupy(Slot *hand, const Point *point)
{
    hand->point = point;
    hand->since = clock_calendar();
}

void thread_pools_start_build(ThreadPools *pools, SharedBuild *shared)
{
    int member = 0;
    while (pools->hands[member].point)
        member++;
    Task *task = g_new0(Task, 1);
    task->hand = &pools->hands[member];
    occupy(task->hand, shared->point);
    task->shared = shared;
    pools->builds_running++;
    pool_submit(pools->build_pool, member, task);
}

void thread_pools_start_job(ThreadPools *pools, Job job, const int *slots)
{
    Task *task = g_malloc0(sizeof(Task) + job.trial->width * sizeof(int));
    task->job = job;
    task->hand = slot_hand(pools, slots[0]);
    for (int i = 0; i < job.trial->width; i++)
        occupy(slot_hand(pools, task->slots[i] = slots[i]), job.trial->point);
    pools->jobs_running++;
    pool_submit(pools->exec_pool, slots[0], task);
}

Task *thread_pools_await(ThreadPools *pools, double seconds)
{
    void *task = queue_pop(pools->done, seconds);
    return task == pools ? NULL : task;
}

void thread_pools_wake(ThreadPools *pools)
{
    queue_push(pools->done, pools);
}

void thread_pools_offer_jobs(ThreadPools *pools, TaskTaker *taker, void *context)
{
    pools->taker = taker;
    pools->taker_context = context;
}

void thread_pools_release(ThreadPools *pools, Task *task)
{
    task->seconds = clock_calendar() - task->hand->since;
    task->hand->point = NULL;
    for (int i = 0; !task->shared && i < task->job.trial->width; i++)
        slot_hand(pools, task->slots[i])->point = NULL;
    if (task->shared)
        pools->builds_running--;
    else
        pools->jobs_running--;
}

/* A build is of the parameters that are not given at run time. */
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
    for (int i = 0; i < pools->builders + pools->slots; i++) {
        const Slot *hand = &pools->hands[i];
        bool builds = i < pools->builders;
        Worker *worker = g_new0(Worker, 1);
        worker->name = builds ? g_strdup_printf("cc %d", i + 1) : g_strdup(hand->device->name);
        if (hand->point)
            worker->activity = builds ? describe_build(hand->point) : point_describe(hand->point);
        worker->since = hand->since;
        g_ptr_array_add(workers, worker);
    }
    return workers;
}

const char *thread_pools_awaited_device(const ThreadPools *pools)
{
    for (int i = 0; i < pools->builders + pools->slots; i++) {
        if (lock_is_waiting(pools->hands[i].lock))
            return pools->hands[i].device->name;
    }
    return NULL;
}
