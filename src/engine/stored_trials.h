/* Turns a run's stored results back into trials, so that their points can be executed again with
 * the builds that they had. When such a trial is finished, it revises those results. */
#pragma once

#include "db/history.h"
#include "engine/trial.h"
#include "results/table.h"

typedef struct StoredTrials StoredTrials;

/* `table` has the run's results. All arguments must outlive the StoredTrials, which in turn owns
 * the builds of its trials. */
StoredTrials *stored_trials_new(const Plan *plan, const char *output_dir, History *history,
                                const Table *table);
void stored_trials_free(StoredTrials *self);

/* Returns a key that the rows of one point share. A point has a row for each of its inputs. */
uint64_t stored_trials_key(const StoredTrials *self, size_t row);

/* Returns the trial of the point that gave `row`, which must be ok. It has the readings of the
 * point's rows. Returns NULL if its build is no longer kept, or with an `error`. */
Trial *stored_trials_make(StoredTrials *self, size_t row, GError **error);
