/* Measures the builds of two runs again, in pairs, as two new runs. To compare two specs that have
 * no runs yet, give each to remeasure_prepare first. core/compare.h turns this into verdicts. */
#pragma once

#include "core/query.h"
#include "engine/engine.h"
#include "engine/interleave.h"

/* A request borrows all that it points to. */
typedef struct {
    History *history; /* It may be open only for reading. */
    Query base, other;
    CompareOptions options;
    /* With no time budget, it has a minute or as long as the two runs took. For a gate, an
     * unfinished run is an error. */
    PairingLimits limits;
    bool only_doubtful; /* The points that are clearly the same keep their stored samples. */
    GStrv devices;      /* NULL for those of the base */
    const Listener *listener;
    Cancel *cancel; /* NULL to catch Ctrl-C from the moment that measuring starts */
    /* If it is given, it is called with the new runs, the base first, once they are in the history.
     */
    void (*on_start)(void *context, const int64_t runs[2]);
    void *context;
} RemeasureRequest;

/* Returns RUN_DONE or RUN_STOPPED. `runs` gets the ids of the two new runs, the base first, or
 * zeros if they could not be started. */
RunState remeasure_runs(const RemeasureRequest *request, int64_t runs[2], GError **error);

/* A request borrows all that it points to. */
typedef struct {
    const char *history; /* its path */
    const RunConfig *config;
    const GPtrArray *points; /* of Point, in place of the mesh; or NULL */
    bool tunes;              /* It races as the config says, so that its winners can be compared. */
    const Listener *listener;
    Cancel *cancel;
} PrepareRequest;

/* Carries out the request as a new run, which stores its plan's config. `*run` gets the run's id
 * once it has one. */
RunState remeasure_execute(EngineRequest request, int64_t *run, GError **error);

/* Makes one side of a comparison: a run in which each point is built, checked and executed once. It
 * is not listed, never becomes `last`, and may serve any number of comparisons. Returns its id, or
 * 0, which without an error means that it was stopped. */
int64_t remeasure_prepare(const PrepareRequest *request, GError **error);
