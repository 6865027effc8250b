/* Finds work that need not be done again: what a resumed run has already measured, what other runs
 * have measured under --reuse, and what a search can learn from earlier runs. */
#pragma once

#include "db/history.h"
#include "db/resume.h"
#include "engine/trial.h"
#include "results/table.h"
#include "search/search.h"

typedef struct Resume Resume;

/* It reads `history` again whenever a trial is built, under the scheduler's mutex. */
Resume *resume_new(const Plan *plan, History *history, int64_t run, bool resumed, GError **error);
void resume_free(Resume *resume);

/* Returns how the point ended before the run was resumed, or NULL if it is still to be measured. */
const Outcome *resume_outcome(const Resume *resume, PointRef ref);
/* Returns how many such points were still in a race when the run stopped. */
int resume_count_racing(const Resume *resume);
/* Returns how many points have an outcome, apart from those that a user tried. */
int64_t resume_count_own(const Resume *resume);

/* Returns the earlier Attempts that count for a trial which has been built, or NULL with an
 * `error`. If they are another run's, it sets the trial's `reused_from` and `stage`. It also sets
 * its `reuse_key` if the model of its device is already known. */
GPtrArray *resume_attempts(const Resume *resume, Trial *trial, GError **error);
/* Two keys are equal if the binary or the scripts, the command and the device's model are. */
char *resume_reuse_key(const Resume *resume, const Trial *trial, const char *model);

/* Returns the point that was executed for a stored result. That is the result's own point, less the
 * input_id that the benchmark may have added. */
Point *resume_point_of_row(const Plan *plan, const Table *table, size_t row);
/* Returns that input_id as the benchmark gave it, or NULL. */
char *resume_input_of_row(const Plan *plan, const Table *table, size_t row);

/* Adds the results of the last few runs of the same name that were over before `run` began.
 * They are only hints, so a run that cannot be read is passed over. */
void resume_load_warm_start(WarmStart *warm_start, const Plan *plan, History *history,
                            const Run *run);

/* A point that a search tried before it was resumed, with the costs that it was told then. */
typedef struct {
    uint64_t key;
    Point *point;
    Costs costs;
} Tried;

void tried_free(Tried *tried);
/* Returns a table from each problem's key to a GQueue of Tried. */
GHashTable *resume_load_tried(const Plan *plan, History *history, int64_t run, GError **error);
