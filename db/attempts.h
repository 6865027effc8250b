/* Reads the builds and attempts behind results. A table does not hold them, so they stay in the
 * history until somebody asks. */
#pragma once

#include "db/history.h"
#include "results/record.h"

typedef struct {
    Build *build;        /* NULL if nothing was built */
    GPtrArray *attempts; /* of Attempt, oldest first */
} ResultLogs;

/* `row` is the result's index in the run's table. */
ResultLogs *history_get_logs(History *history, int64_t run, size_t row, GError **error);
void result_logs_free(ResultLogs *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultLogs, result_logs_free)

/* Returns the first nonzero exit status among the run's failed benchmarks, or 0. */
int history_first_exit_status(History *history, int64_t run);

/* How long a point took and what it wrote. These are read in bulk, without the logs. */
typedef struct {
    int64_t build;   /* its id, or 0 */
    double build_ms; /* 0 if it came from the cache */
    double run_ms;   /* of all its executions */
    GStrv reports;   /* the CSV files of its median execution, one for each MPI rank; or NULL */
} ExecutionSummary;

/* `index` is an index into `rows`, and `summary` is valid only during the call. Set `error` to
 * stop. */
typedef void ExecutionSummaryFunc(void *context, guint index, const ExecutionSummary *summary,
                                  GError **error);

/* `rows` holds indices (guint32) into the run's table. `take` may read the history. */
bool history_each_execution_summary(History *history, int64_t run, const GArray *rows,
                                    ExecutionSummaryFunc *take, void *context, GError **error);
