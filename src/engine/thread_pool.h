/* The threads that do an engine's work: a pool of them for builds, and one for each device slot.
 * Only the holder of the scheduler's mutex may call these functions, except where one says more. */
#pragma once

#include "engine/builds.h"
#include "results/run.h"
#include "runner/runner.h"

typedef enum { TASK_BUILD, TASK_JOB, TASK_KIND_COUNT } TaskKind;

/* A build or a job, and its outcome. If it ends with neither a `build` nor an `attempt`, it was
 * cancelled or there is an `error`. */
typedef struct {
    TaskKind kind;
    SharedBuild *shared; /* what a TASK_BUILD builds */
    Job job;             /* what a TASK_JOB measures */
    Build *build;
    Attempt *attempt;
    GError *error;
    int thread;  /* within the pool of its kind */
    int slots[]; /* A job holds as many as its trial's `width`. */
} Task;

static inline void task_free(Task *task)
{
    g_clear_pointer(&task->build, build_free);
    g_clear_pointer(&task->attempt, attempt_free);
    g_clear_error(&task->error);
    g_free(task);
}

typedef struct ThreadPools ThreadPools;

/* Starts the threads for the plan's builds and its first `slots` devices, and the reaper of their
 * children. The arguments must outlive the pools. */
ThreadPools *thread_pools_new(const Plan *plan, int slots, const char *run_uuid,
                              const Cancel *cancel, GError **error);
/* No task may be running. */
void thread_pools_free(ThreadPools *pools);

/* Fewer than the plan's build_jobs must be running. */
void thread_pools_start_build(ThreadPools *pools, SharedBuild *shared);
/* The slots must be free. */
void thread_pools_start_job(ThreadPools *pools, Job job, const int *slots);
int thread_pools_running(const ThreadPools *pools, TaskKind kind);

/* Returns the next task that has ended. Returns NULL if none does within `seconds`, or after
 * thread_pools_wake. It may be called without the scheduler's mutex. */
Task *thread_pools_await(ThreadPools *pools, double seconds);
void thread_pools_wake(ThreadPools *pools);
/* A slot first offers each job that has ended to `taker`, on its own thread. If that returns true,
 * the job never comes to thread_pools_await. */
typedef bool TaskTaker(void *context, Task *task);
void thread_pools_offer_jobs(ThreadPools *pools, TaskTaker *taker, void *context);
/* A task that has ended counts as running until this is called. Returns the seconds that it took.
 */
double thread_pools_release(ThreadPools *pools, const Task *task);

/* Whether a slot's last job had a lock group that has not been ended. */
bool thread_pools_in_lock_group(const ThreadPools *pools);
/* Unlocks the device of each such slot that has been given no next job. */
void thread_pools_end_idle_lock_groups(ThreadPools *pools);

/* Returns a Worker for each thread, which says what it is doing. */
GPtrArray *thread_pools_list_workers(const ThreadPools *pools);
/* Returns the name of a device that we wait for because another kbench holds it, or NULL. */
const char *thread_pools_awaited_device(const ThreadPools *pools);
