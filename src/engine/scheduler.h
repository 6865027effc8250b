/* Owns a run: takes candidates from the feed, through the pools, to the journal. */
#pragma once

#include "engine/crew.h"
#include "engine/feed.h"
#include "engine/journal.h"

typedef struct {
    const Plan *plan;
    Feed *feed;
    Crew *crew;
    Journal *journal;
    Cancel *cancel; /* the crew's too */
} SchedulerParts;

/* Returns when the run is done, or stopped: by `cancel`, by a request, or by `error`. */
RunState scheduler_run(const SchedulerParts *parts, GError **error);
