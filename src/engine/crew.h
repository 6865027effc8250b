/* The build pool and the exec pool of a run. Only the scheduler calls these, one at a time. */
#pragma once

#include "engine/builds.h"
#include "engine/sampler.h"
#include "results/run.h"

/* It is a build if it has `shared`, and else a job. The pool fills in what came of it: neither a
 * build nor an attempt means that it was cancelled, or that there is an `error`. */
typedef struct {
    SharedBuild *shared;
    Job job;
    Build *build;
    Attempt *attempt;
    GError *error;
    double seconds; /* that it took */
    struct Hand *hand;
    int slots[]; /* those that a job holds: its candidate's `width` */
} Task;

void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

typedef struct Crew Crew;

/* All is lent. */
Crew *crew_new(const Plan *plan, const char *run_uuid, const Cancel *cancel, GError **error);
/* No task may be under way. */
void crew_free(Crew *crew);

int crew_builds_running(const Crew *crew);
int crew_jobs_running(const Crew *crew);

/* Fewer than the plan's build_jobs must be running. */
void crew_start_build(Crew *crew, SharedBuild *shared);
void crew_start_job(Crew *crew, Job job, const int *slots);

/* The next task that is done; NULL if none is within `seconds`, or after crew_wake. This one may be
 * called during the others. */
Task *crew_await(Crew *crew, double seconds);
void crew_wake(Crew *crew);
/* A slot first offers each job that is done to `taker`, on its own thread. One that is taken never
 * comes to crew_await. */
typedef bool TaskTaker(void *context, Task *task);
void crew_offer_jobs(Crew *crew, TaskTaker *taker, void *context);
/* A task that is done counts as running until this. */
void crew_release(Crew *crew, Task *task);

/* Of Worker. */
GPtrArray *crew_list_workers(const Crew *crew);
/* The device that another kbench is keeping from us, or NULL. */
const char *crew_awaited_device(const Crew *crew);
