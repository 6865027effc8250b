/* What happens to each candidate, from the feed to its results. It starts nothing: it says what
 * is ready, and is told what came of it. */
#pragma once

#include "engine/device_health.h"
#include "engine/journal.h"
#include "engine/racing.h"
#include "engine/resume.h"
#include "engine/thread_pool.h"
#include "engine/trial_source.h"
#include "engine/warmup.h"

typedef struct {
    const Plan *plan;
    TrialSource *source;
    Journal *journal;
    const Resume *past;
    GHashTable *trials; /* the set of those under way; it owns them */
    guint parked;       /* those of them that have results, and only wait for their race */
    int returning;      /* leaders from before a resume that are not yet back in their race */
    Builds *builds;
    DeviceQueue *device_queue;
    DeviceHealth *health;
    Warmup *warmup;
    Racing *racing; /* NULL if the run does not race */
    bool out_of_time;
    GError *error; /* why the run cannot go on */
} Pipeline;

Pipeline *pipeline_new(const Plan *plan, TrialSource *source, Journal *journal, const Resume *past,
                       uint64_t seed);
void pipeline_free(Pipeline *self);

/* Takes what the feed gave. */
void pipeline_admit(Pipeline *self, SourceStep step);
/* Drops every candidate that has not begun. */
void pipeline_run_out_of_time(Pipeline *self);
/* Call it after these, before asking what is next. */
void pipeline_proceed(Pipeline *self);

/* The next build that is still wanted, or NULL. */
SharedBuild *pipeline_next_build(Pipeline *self);
/* Takes `build`. */
void pipeline_take_build(Pipeline *self, SharedBuild *shared, Build *build);

/* Whatever has just happened to a candidate, this decides what comes next. */
void pipeline_advance(Pipeline *self, Trial *trial);
/* As trial_absorb, and notes the cost of a sample. */
void pipeline_absorb(Pipeline *self, Trial *trial, Attempt *attempt);
/* True if it has not begun and now never will. It is then gone. */
bool pipeline_drop_if_unwanted(Pipeline *self, Trial *trial);
void pipeline_skip_too_wide(Pipeline *self, Trial *trial);

/* The pipeline's side that faces the devices: what each is to do next, and what came of it. */

/* As device_queue_next, with warm-ups and probes of doubtful devices first. `last_call` says that
 * nothing is running, being built or about to be admitted. */
bool jobs_next(Pipeline *pipeline, bool last_call, Job *job, int *slots);
void jobs_take(Pipeline *self, Task *task);
