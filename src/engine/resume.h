/* Work that need not be done again: what a resumed run has, and with --reuse what others have. */
#pragma once

#include "db/history.h"
#include "db/resume.h"
#include "engine/trial.h"
#include "plan/plan.h"
#include "search/search.h"

typedef struct Resume Resume;

/* `history` is the scheduler's. */
Resume *resume_new(const Plan *plan, History *history, int64_t run, bool resumed, GError **error);
void resume_free(Resume *past);

/* How the candidate ended before the run was resumed; NULL if it is still to be measured. */
const Outcome *resume_outcome(const Resume *past, const Trial *trial);

/* Of Attempt: earlier ones that count for a candidate which is built; or NULL with an `error`.
 * If they are another run's, it sets the candidate's `reused_from`. It sets its `reuse_key` if the
 * device's model is already known. */
GPtrArray *resume_attempts(const Resume *past, Trial *trial, GError **error);

/* Equal where the binary or the scripts, the command and the device's model are. */
char *resume_reuse_key(const Resume *past, const Trial *trial, const char *model);
/* How many were still in a race when the run was stopped. */
int resume_count_racing(const Resume *past);

/* What a search can learn from the history. */

/* Adds the results of the last few runs of the same name that were over before `run` began.
 * They are only hints, so a run that cannot be read is passed over. */
void resume_load_warm_start(WarmStart *warm_start, const Plan *plan, History *history,
                            const Run *run);

/* A point that a search tried before it was resumed, with the cost that it was told then. */
typedef struct {
    uint64_t key;
    Point *point;
    double cost;
} Tried;

void tried_free(Tried *tried);
/* From a problem's key to a GQueue of Tried. */
GHashTable *resume_load_tried(const Plan *plan, History *history, int64_t run, GError **error);
