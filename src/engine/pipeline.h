/* Moves each trial through its states, from its source to its results. The pipeline starts nothing
 * itself: the scheduler asks it what can start, and tells it what came of that. */
#pragma once

#include "engine/device_health.h"
#include "engine/device_queue.h"
#include "engine/journal.h"
#include "engine/policy.h"
#include "engine/resume.h"
#include "engine/thread_pool.h"
#include "engine/trial_source.h"
#include "engine/warmup.h"

/* The engine owns these, and lends them to the scheduler and its pipeline. */
typedef struct {
    const Plan *plan; /* It names the devices and what is built. Each trial also has its own. */
    int slots;        /* how many of its devices are used */
    TrialSource *source;
    Policy *policy;
    Journal *journal;
    const Resume *resume; /* NULL if the run can be neither resumed nor reused */
} PipelineParts;

typedef struct Pipeline {
    const Plan *plan;
    int slots;
    TrialSource *source;
    Policy *policy;
    Journal *journal;
    const Resume *resume;

    GHashTable *trials;  /* the set of those under way, which it owns */
    guint recorded;      /* how many of them have results already */
    int awaited_leaders; /* leaders from before a resume that are not yet back in their races */
    Builds *builds;
    DeviceQueue *device_queue;
    DeviceHealth *health;
    Warmup *warmup;
    bool out_of_time;
    GError *error; /* why the run cannot go on */
} Pipeline;

Pipeline *pipeline_new(const PipelineParts *parts);
void pipeline_free(Pipeline *self);

/* The scheduler calls these. */

/* Goes on with another source and policy. No trial may be under way. */
void pipeline_switch(Pipeline *self, TrialSource *source, Policy *policy);
/* Takes what the source gave. */
void pipeline_admit(Pipeline *self, SourceStep step);
/* From now on, every trial that has no sample yet is dropped. */
void pipeline_run_out_of_time(Pipeline *self);
/* Lets the policy act on what has happened. Call it before asking for the next build or job. */
void pipeline_proceed(Pipeline *self);
/* Says that the run stops early. No task may be running. */
void pipeline_stop(Pipeline *self);

/* Returns the next build that a trial still needs, or NULL. */
SharedBuild *pipeline_next_build(Pipeline *self);
/* Gives a job that can start now, and the slots that it holds. `is_idle` says that nothing is
 * running, waiting to be built or about to be admitted. */
bool pipeline_next_job(Pipeline *self, bool is_idle, Job *job, int *slots);
/* Takes the outcome of a build or a job. */
void pipeline_take_task(Pipeline *self, Task *task);

/* A policy calls these for a trial that it holds. */

/* The trial comes back through the policy's `observe` or `retry`. If it has no sample yet and the
 * job is no step of a race, it may be withdrawn instead. */
void pipeline_queue_job(Pipeline *self, Job job);
/* Stores results that will be revised later. With `is_racing` they get FLAG_RACING. */
void pipeline_record(Pipeline *self, Trial *trial, bool is_racing);
/* Stores the trial's last results, and frees it. */
void pipeline_finish(Pipeline *self, Trial *trial);
/* Frees a trial, and leaves its stored results as they are. */
void pipeline_drop(Pipeline *self, Trial *trial);
/* Frees a trial that is not needed. It is recorded as skipped, unless the time budget is spent. */
void pipeline_leave_out(Pipeline *self, Trial *trial);
