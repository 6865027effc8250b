/* The main loop of a run. It keeps the pipeline fed and the thread pools busy, and answers requests
 * to pause or stop. */
#pragma once

#include "engine/pipeline.h"

typedef struct {
    PipelineParts pipeline;
    /* These take over once all trials of the pipeline's own are finished. They may be NULL. */
    TrialSource *last_source;
    Policy *last_policy;
    ThreadPools *pools;
    double time_budget; /* After this many seconds no more trials begin; 0 means no limit. */
    Cancel *cancel;     /* The pools watch the same one. */
    /* If this is given, it is asked ten times a second whether the user has changed what is to be
     * done. The scheduler then starts nothing more, and returns once the running tasks have ended.
     */
    bool (*is_steered)(void *context);
    void *context;
    /* More follows when this work is complete, so the run stays live. The work ignores a pause. */
    bool is_interlude;
    bool is_optional; /* A request to stop ends only this work, as if it were complete. */
} SchedulerParts;

/* Returns when the run is done, or has been stopped by `cancel`, by a request or by an `error`.
 * The result is RUN_RUNNING if the caller is to go on with other work. */
RunState scheduler_run(const SchedulerParts *parts, GError **error);
