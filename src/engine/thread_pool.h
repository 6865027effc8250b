/* Threads that each take one task at a time. */
#pragma once

#include <glib.h>

#include "engine/builds.h"
#include "results/run.h"
#include "runner/runner.h"

/* A queue that any thread may use. */
typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);
void queue_push(Queue *queue, void *item);
/* NULL if nothing came within `seconds`. */
void *queue_pop(Queue *queue, double seconds);

typedef struct Pool Pool;
typedef void PoolFunc(void *context, void *task);

Pool *pool_new(int size, PoolFunc *work, void *context);
/* Waits for the tasks that are under way. */
void pool_free(Pool *pool);
void pool_submit(Pool *pool, int member, void *task);

/* The build pool and the exec pool of a run. Only the scheduler calls these, one at a time. */

/* It is a build if it has `shared`, and else a job. The pool fills in what came of it: neither a
 * build nor an attempt means that it was cancelled, or that there is an `error`. */
typedef struct {
    SharedBuild *shared;
    Job job;
    Build *build;
    Attempt *attempt;
    GError *error;
    double seconds; /* that it took */
    struct Slot *hand;
    int slots[]; /* those that a job holds: its candidate's `width` */
} Task;

void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

typedef struct ThreadPools ThreadPools;

/* All is lent. */
ThreadPools *thread_pools_new(const Plan *plan, const char *run_uuid, const Cancel *cancel,
                              GError **error);
/* No task may be under way. */
void thread_pools_free(ThreadPools *pools);

int thread_pools_builds_running(const ThreadPools *pools);
int thread_pools_jobs_running(const ThreadPools *pools);

/* Fewer than the plan's build_jobs must be running. */
void thread_pools_start_build(ThreadPools *pools, SharedBuild *shared);
void thread_pools_start_job(ThreadPools *pools, Job job, const int *slots);

/* The next task that is done; NULL if none is within `seconds`, or after thread_pools_wake. This
 * one may be called during the others. */
Task *thread_pools_await(ThreadPools *pools, double seconds);
void thread_pools_wake(ThreadPools *pools);
/* A slot first offers each job that is done to `taker`, on its own thread. One that is taken never
 * comes to thread_pools_await. */
typedef bool TaskTaker(void *context, Task *task);
void thread_pools_offer_jobs(ThreadPools *pools, TaskTaker *taker, void *context);
/* A task that is done counts as running until this. */
void thread_pools_release(ThreadPools *pools, Task *task);

/* Of Worker. */
GPtrArray *thread_pools_list_workers(const ThreadPools *pools);
/* The device that another kbench is keeping from us, or NULL. */
const char *thread_pools_awaited_device(const ThreadPools *pools);
