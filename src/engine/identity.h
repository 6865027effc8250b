/* Holds a stored run against the plan of today. A run's identity is its inputs (results/inputs.h)
 * and its facts. A run of format 1 recorded fewer of them, and goes by those. */
#pragma once

#include "base/notes.h"
#include "build/run_inputs.h"
#include "db/inputs.h"
#include "plan/plan.h"

/* Starts the plan's tracker, and gives `run` the facts that follow from what the plan executes. */
void identity_begin(const Plan *plan, Run *run, const Notes *notes);
/* Adds the inputs that the plan has recorded since the last call. A run that is resumed stays known
 * by the inputs that it began with. */
bool identity_store(const Plan *plan, const Run *run, Writer *writer, GError **error);

/* Fails if a file that is under test has changed since `inputs` were recorded. */
bool identity_check_files(const Plan *plan, GHashTable *inputs, GError **error);
/* Does the work of identity_begin for a run that is resumed, and gives the plan its inputs. `now`
 * describes a run that would begin today. It fails if their results could not be ranked together,
 * and warns of lesser differences. */
bool identity_resume(const Plan *plan, History *history, const Run *stored, Run *now,
                     const Notes *notes, GError **error);

/* Tells whether all that `earlier` measured with is the same today. It needs the run's inputs. */
bool identity_matches(const Plan *plan, History *history, const Run *earlier, const Run *now);
/* Makes the inputs of a run that matches the plan's own, since its results are reused. */
void identity_adopt(const Plan *plan, const Run *earlier);
