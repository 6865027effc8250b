#include "engine/crew.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/pool.h"
#include "toolchain/builder.h"

/* A member of either pool. */
typedef struct Hand {
    const Device *device; /* whose lock it takes: the CPU for a builder */
    Lock *lock;
    const Point *point; /* what it is at; NULL when idle */
    double since;
    void *state; /* the sampler's */
} Hand;

struct Crew {
    const Plan *plan;
    Builder builder;
    Device cpu;
    Queue *done; /* the crew itself, as a task, only ends a wait */
    TaskTaker *taker;
    void *taker_context;
    Pool *build_pool, *exec_pool;
    int builders, slots;
    int builds_running, jobs_running;
    Hand hands[]; /* the builders, then the slots */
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

static void do_build(const Crew *crew, Task *task)
{
    if (!lock_take(task->hand->lock, LOCK_SHARED, crew->builder.cancel))
        return;
    const Sampler *sampler = crew->plan->sampler;
    task->build = builder_build(&crew->builder, task->shared->point, &task->error);
    if (task->build && task->build->path && sampler->build_more &&
        !sampler->build_more(crew->plan, &crew->builder, task->shared->point, &task->error))
        g_clear_pointer(&task->build, build_free);
    lock_release(task->hand->lock);
    Pins *pins = crew->plan->pins;
    if (task->build && !(pins_hold(pins, (const char **)crew->plan->sources, &task->error) &&
                         pins_hold(pins, (const char **)task->build->inputs, &task->error)))
        g_clear_pointer(&task->build, build_free);
    if (task->build && task->build->path)
        link_binary(crew->plan, task->shared, task->build->path);
}

static Hand *slot_hand(Crew *crew, int slot)
{
    return &crew->hands[crew->builders + slot];
}

static int compare_hands(const void *a, const void *b)
{
    return strcmp((*(Hand *const *)a)->device->identity, (*(Hand *const *)b)->device->identity);
}

/* Every process takes its locks in one order, so that none waits for another in a ring. */
static Attempt *take_with_locks(Crew *crew, Task *task, const Trial *trial)
{
    g_autofree Hand **hands = g_new(Hand *, trial->device_count);
    for (int i = 0; i < trial->device_count; i++)
        hands[i] = slot_hand(crew, task->slots[i]);
    qsort(hands, trial->device_count, sizeof(Hand *), compare_hands);
    int held = 0;
    while (held < trial->device_count &&
           lock_take(hands[held]->lock, LOCK_EXCLUSIVE, trial->cancel))
        held++;
    Attempt *attempt = held == trial->device_count
                           ? crew->plan->sampler->take(crew->plan, trial, &task->error)
                           : NULL;
    while (held)
        lock_release(hands[--held]->lock);
    return attempt;
}

/* cuda:0, or cuda:0+cuda:1 */
static const char *name_devices(const Trial *trial)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < trial->device_count; i++)
        g_string_append(i ? g_string_append_c(names, '+') : names, trial->devices[i]->name);
    return text_intern(names->str);
}

static void do_job(Crew *crew, Task *task)
{
    const Candidate *candidate = task->job.candidate;
    g_autofree const Device **devices = g_new(const Device *, candidate->width);
    for (int i = 0; i < candidate->width; i++)
        devices[i] = plan_device(crew->plan, task->slots[i]);
    Trial trial = {
        .point = candidate->point,
        .binary = candidate->build ? candidate->build->path : NULL,
        .dir = candidate->dir,
        .devices = devices,
        .device_count = candidate->width,
        .phase = task->job.heats ? PHASE_WARM_UP : task->job.phase,
        .samples = task->job.heats ? 8 : task->job.samples,
        .cancel = crew->builder.cancel,
        .builder = &crew->builder,
        .state = &task->hand->state,
    };
    g_autoptr(Attempt) attempt = take_with_locks(crew, task, &trial);
    if (attempt && attempt->status != STATUS_OK && trial.binary &&
        access(trial.binary, F_OK) != 0) {
        fail_work(&task->error, "%s was deleted during the run", trial.binary);
        return;
    }
    /* A binary is past changing; a script is read anew each time. */
    if (!attempt || (!trial.binary && !pins_hold(crew->plan->pins,
                                                 (const char **)crew->plan->sources, &task->error)))
        return;
    attempt->phase = trial.phase;
    attempt->device = name_devices(&trial);
    task->attempt = g_steal_pointer(&attempt);
}

static void work_on_build(void *context, void *task)
{
    Crew *crew = context;
    do_build(crew, task);
    queue_push(crew->done, task);
}

static void work_on_job(void *context, void *task)
{
    Crew *crew = context;
    do_job(crew, task);
    if (!crew->taker(crew->taker_context, task))
        queue_push(crew->done, task);
}

Crew *crew_new(const Plan *plan, const char *run_uuid, const Cancel *cancel, GError **error)
{
    int builders = plan->recipe ? plan->build_jobs : 0, slots = (int)plan->devices->len;
    Crew *crew = g_malloc0(sizeof(Crew) + (builders + slots) * sizeof(Hand));
    CacheQuery query = plan_cache_query(plan, run_uuid);
    *crew = (Crew){plan,
                   {plan->recipe, query, plan->build_timeout, cancel, plan->pins, standby_new()},
                   device_cpu(),
                   queue_new(),
                   .builders = builders,
                   .slots = slots};
    crew->build_pool = pool_new(builders, work_on_build, crew);
    crew->exec_pool = pool_new(slots, work_on_job, crew);
    for (int i = 0; i < builders + slots; i++) {
        Hand *hand = &crew->hands[i];
        hand->device = i < builders ? &crew->cpu : plan_device(plan, i - builders);
        if (!(hand->lock = device_lock_new(hand->device, error))) {
            crew_free(crew);
            return NULL;
        }
    }
    return crew;
}

void crew_free(Crew *crew)
{
    pool_free(crew->build_pool);
    pool_free(crew->exec_pool);
    queue_free(crew->done);
    standby_free(crew->builder.standby);
    for (int i = 0; i < crew->builders + crew->slots; i++) {
        if (crew->hands[i].state)
            crew->plan->sampler->close(crew->hands[i].state);
        lock_free(crew->hands[i].lock);
    }
    g_free(crew);
}

int crew_builds_running(const Crew *crew)
{
    return crew->builds_running;
}

int crew_jobs_running(const Crew *crew)
{
    return crew->jobs_running;
}

static void occupy(Hand *hand, const Point *point)
{
    hand->point = point;
    hand->since = clock_calendar();
}

void crew_start_build(Crew *crew, SharedBuild *shared)
{
    int member = 0;
    while (crew->hands[member].point)
        member++;
    Task *task = g_new0(Task, 1);
    task->hand = &crew->hands[member];
    occupy(task->hand, shared->point);
    task->shared = shared;
    crew->builds_running++;
    pool_submit(crew->build_pool, member, task);
}

void crew_start_job(Crew *crew, Job job, const int *slots)
{
    Task *task = g_malloc0(sizeof(Task) + job.candidate->width * sizeof(int));
    task->job = job;
    task->hand = slot_hand(crew, slots[0]);
    for (int i = 0; i < job.candidate->width; i++)
        occupy(slot_hand(crew, task->slots[i] = slots[i]), job.candidate->point);
    crew->jobs_running++;
    pool_submit(crew->exec_pool, slots[0], task);
}

Task *crew_await(Crew *crew, double seconds)
{
    void *task = queue_pop(crew->done, seconds);
    return task == crew ? NULL : task;
}

void crew_wake(Crew *crew)
{
    queue_push(crew->done, crew);
}

void crew_offer_jobs(Crew *crew, TaskTaker *taker, void *context)
{
    crew->taker = taker;
    crew->taker_context = context;
}

void crew_release(Crew *crew, Task *task)
{
    task->seconds = clock_calendar() - task->hand->since;
    task->hand->point = NULL;
    for (int i = 0; !task->shared && i < task->job.candidate->width; i++)
        slot_hand(crew, task->slots[i])->point = NULL;
    if (task->shared)
        crew->builds_running--;
    else
        crew->jobs_running--;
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

GPtrArray *crew_list_workers(const Crew *crew)
{
    GPtrArray *workers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
    for (int i = 0; i < crew->builders + crew->slots; i++) {
        const Hand *hand = &crew->hands[i];
        bool builds = i < crew->builders;
        Worker *worker = g_new0(Worker, 1);
        worker->name = builds ? g_strdup_printf("cc %d", i + 1) : g_strdup(hand->device->name);
        if (hand->point)
            worker->activity = builds ? describe_build(hand->point) : point_describe(hand->point);
        worker->since = hand->since;
        g_ptr_array_add(workers, worker);
    }
    return workers;
}

const char *crew_awaited_device(const Crew *crew)
{
    for (int i = 0; i < crew->builders + crew->slots; i++) {
        if (lock_is_waiting(crew->hands[i].lock))
            return crew->hands[i].device->name;
    }
    return NULL;
}
