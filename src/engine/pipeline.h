/* What happens to each candidate, from the feed to its results. It starts nothing: it says what
 * is ready, in `builds` and `dispatch`, and is told what came of it. */
#pragma once

#include "engine/crew.h"
#include "engine/dispatch.h"
#include "engine/health.h"
#include "engine/journal.h"
#include "engine/past.h"

typedef struct {
    const Plan *plan;
    Journal *journal;
    const Past *past;
    GHashTable *candidates; /* the set of those under way; it owns them */
    Builds *builds;
    Dispatch *dispatch;
    Health *health;
    GError *error; /* why the run cannot go on */
} Pipeline;

Pipeline *pipeline_new(const Plan *plan, Journal *journal, const Past *past);
void pipeline_free(Pipeline *pipeline);

/* Takes `candidate`. */
void pipeline_admit(Pipeline *pipeline, Candidate *candidate);
void pipeline_take_task(Pipeline *pipeline, Task *task);

/* As dispatch_next, with probes of doubtful devices first. `last_call` says that nothing is
 * running, being built or still to be admitted. */
bool pipeline_next_job(Pipeline *pipeline, bool last_call, Job *job, int *slots);
