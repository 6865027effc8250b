/* The builds and attempts behind results. They stay in the history until someone asks. */
#pragma once

#include "db/history.h"
#include "results/record.h"

typedef struct {
    Build *build;        /* NULL if nothing was built */
    GPtrArray *attempts; /* of Attempt, oldest first */
} Evidence;

/* `row` is the result's index in the run's table. */
Evidence *history_get_evidence(History *history, int64_t run, size_t row, GError **error);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* That of the run's first benchmark that failed with one, or 0. */
int history_first_exit_status(History *history, int64_t run);

/* The newest ok time of each of the points of the newest finished run called `name`, as a map
 * from point_key (a guint64 *) to ms (a double *). Empty if there is no such run. */
GHashTable *history_last_times(History *history, const char *name, GError **error);
