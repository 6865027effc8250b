/* Owns a run: keeps the pipeline fed and the pools busy, and answers requests. */
#pragma once

#include "engine/crew.h"
#include "engine/feed.h"
#include "engine/journal.h"
#include "engine/past.h"

typedef struct {
    const Plan *plan;
    Feed *feed;
    Crew *crew;
    Journal *journal;
    Past *past;
    uint64_t seed;
    Cancel *cancel; /* the crew's too */
} SchedulerParts;

/* Returns when the run is done, or stopped: by `cancel`, by a request, or by `error`. */
RunState scheduler_run(const SchedulerParts *parts, GError **error);
