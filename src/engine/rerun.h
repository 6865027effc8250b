/* Measures the kept builds of two runs again, turn about on one device, so that whatever drifts
 * falls on both alike. It records that as two new runs. */
#pragma once

#include "analysis/compare.h"
#include "db/history.h"
#include "engine/events.h"
#include "plan/plan.h"

typedef struct Rerun Rerun;

/* All is lent until rerun_free. */
typedef struct {
    History *history;
    const Comparison *comparison; /* of the originals: its pairs are what is measured */
    const Plan *plans[2];         /* of the base and the other, made in their own folders */
    int rounds;                   /* executions of each point; 0 for the usual number */
    const Listener *listener;
    Cancel *cancel;
} RerunRequest;

/* Checks that every build and script is as it was, and then adds both runs to the history. */
Rerun *rerun_new(const RerunRequest *request, GError **error);
void rerun_free(Rerun *rerun);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rerun, rerun_free)

/* The new run of the base (0) or of the other (1). */
int64_t rerun_id(const Rerun *rerun, int side);

/* Returns done or stopped. It changes the working directory. What was recorded before an `error`
 * is safe. */
RunState rerun_measure(Rerun *rerun, GError **error);
