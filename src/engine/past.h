/* Work that need not be done again: what a resumed run has, and with --reuse what others have. */
#pragma once

#include "db/past.h"
#include "engine/candidate.h"
#include "engine/plan.h"

typedef struct Past Past;

/* `history` is the scheduler's. */
Past *past_new(const Plan *plan, History *history, int64_t run, bool resumed, GError **error);
void past_free(Past *past);

/* How the candidate ended before the run was resumed; NULL if it is still to be measured. */
const Outcome *past_outcome(const Past *past, const Candidate *candidate);

/* Of Attempt: earlier ones that count for a candidate which is built; or NULL with an `error`.
 * If they are another run's, it sets the candidate's `reused_from`. It sets its `reuse_key` if the
 * device's model is already known. */
GPtrArray *past_attempts(const Past *past, Candidate *candidate, GError **error);

/* Equal where the binary or the scripts, the command and the device's model are. */
char *past_reuse_key(const Past *past, const Candidate *candidate, const char *model);
/* How many were still in a race when the run was stopped. */
int past_count_racing(const Past *past);
