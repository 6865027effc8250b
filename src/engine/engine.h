/* Runs a plan in background threads, and records it in a history. */
#pragma once

#include "db/history.h"
#include "engine/events.h"
#include "plan/plan.h"
#include "results/run.h"

typedef struct Engine Engine;

/* All is lent until engine_free. The history is the engine's alone while it runs. */
typedef struct {
    const Plan *plan;
    History *history;
    const char *const *args; /* the command line after `kbench run` */
    int64_t resume;          /* the run to go on with, in place of a new one; or 0 */
    const Listener *listener;
    Cancel *cancel; /* stops the run. The engine fires it too, when it stops by itself */
} EngineRequest;

/* Checks all that can be checked, and adds the run to the history. Nothing is built yet. */
Engine *engine_new(const EngineRequest *request, GError **error);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

const Run *engine_run(const Engine *engine);
/* The plan's, unless another run was using that. */
const char *engine_output_dir(const Engine *engine);

void engine_start(Engine *engine);
/* Returns done or stopped. What was recorded before an `error` is safe. */
RunState engine_wait(Engine *engine, Totals *totals, GError **error);

/* Describes a new run for the history: what it is, and the circumstances that it runs in. */

/* `args` is the command line after `kbench run`. */
Run *facts_describe_run(const Plan *plan, const char *const *args);

/* Fails if results made `now` could not be ranked with those of `earlier`. */
bool facts_check_same(const Run *earlier, const Run *now, GError **error);

/* A fact that is a whole number; 0 if the run lacks it. */
uint64_t facts_number(const Run *run, const char *name);
