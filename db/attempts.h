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

/* What many points cost and what they wrote, read in bulk and without their logs. */

typedef struct {
    int64_t build;   /* its id, or 0 */
    double build_ms; /* 0 if it came from the cache */
    double run_ms;   /* of all its executions */
    GStrv reports;   /* the CSV files of its median execution, one a rank; may be NULL */
} Receipt;

/* `index` counts along `rows`, and `receipt` is lent for the call. Set `error` to stop. */
typedef void ReceiptFunc(void *context, guint index, const Receipt *receipt, GError **error);

/* `rows` holds indices (guint32) into the run's table. `take` may read the history. */
bool history_each_receipt(History *history, int64_t run, const GArray *rows, ReceiptFunc *take,
                          void *context, GError **error);
