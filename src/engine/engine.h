/* Carries out a plan on background threads, and records it in a history.
 *
 * An engine joins a source, which says what to measure (trial_source.h), with a policy, which says
 * how (policy.h). The scheduler then runs them on the thread pools, and the journal records what
 * comes of it.
 *
 * A run goes in passes. When a user steers it (db/steering.h), the engine lets the running tasks
 * end, does any tries in a pass of their own, and then resumes the run as it would after a kill. So
 * steering needs no state but what is in the history. */
#pragma once

#include "analysis/compare.h"
#include "db/history.h"
#include "engine/events.h"
#include "engine/interleave.h"
#include "engine/winners.h"
#include "plan/plan.h"

typedef struct Engine Engine;

/* All of this must outlive the engine. Nothing else may use the history while the engine runs. */
typedef struct {
    const Plan *plan;
    History *history;
    const char *const *args; /* the words after `kbench run`, to be shown */
    int64_t resume;          /* the run to go on with, or 0 for a new one */
    bool has_grown; /* the plan's spec has more problems than that run's, and replaces it */
    const Listener *listener;
    Cancel *cancel;     /* It stops the run. The engine fires it too, when it stops by itself. */
    const char *config; /* the plan's RunConfig in its stored form, for a new run */
    /* If these Points are given, they are measured in place of the mesh. Each gets its samples,
     * with no search, race or time budget. */
    const GPtrArray *points;
    bool only_tries; /* It does the resumed run's waiting tries, and leaves its state as it was. */
    bool for_comparing; /* The new run is made only to be compared. */
} EngineRequest;

/* Checks all that can be checked, and adds the run to the history. Nothing is built yet. */
Engine *engine_new(const EngineRequest *request, GError **error);

/* Asks for the stored builds of two runs to be measured again, in pairs on one device. */
typedef struct {
    const Comparison *comparison; /* of the two runs; its pairs are what is measured */
    const Plan *plans[2];         /* of the base and the other, made with `kept_builds` */
    PairingLimits limits;
    bool only_doubtful; /* The points that are clearly the same keep their stored samples. */
    History *history;
    const Listener *listener;
    Cancel *cancel;
} PairsRequest;

/* Checks that every build is still there, and adds two new runs to the history. */
Engine *engine_new_pairs(const PairsRequest *request, GError **error);

/* Asks for the full check of a stored run's winners, and of what a choice picks from it. */
typedef struct {
    const Plan *plan;
    History *history;
    int64_t run;
    const Choice *choice;
    const Listener *listener;
    Cancel *cancel;
} ChecksRequest;

/* The run must not be live. Its results are revised, and its state stays as it is. */
Engine *engine_new_checks(const ChecksRequest *request, GError **error);

void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* Returns the engine's run. For pairs, that is the base's new run. */
const Run *engine_run(const Engine *engine);
/* Returns the other's new run, for an engine from engine_new_pairs. */
const Run *engine_other_run(const Engine *engine);
/* Returns the plan's output folder, or a folder within it if another run was using that. */
const char *engine_output_dir(const Engine *engine);

void engine_start(Engine *engine);
/* Returns RUN_DONE or RUN_STOPPED. What was recorded before an `error` is safe. */
RunState engine_wait(Engine *engine, Totals *totals, GError **error);
