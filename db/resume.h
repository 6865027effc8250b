/* Reads what an engine needs to know of earlier work, to resume a run or to reuse a result. */
#pragma once

#include "db/history.h"
#include "results/record.h"

/* How a point of a run ended. If it has several results and one is not ok, it has that status. */
typedef struct {
    PointRef ref;
    Status status;
    bool racing; /* It has FLAG_RACING. */
    double cost; /* the cost that its search was told, or NAN */
    int results, ok;
} Outcome;

/* Returns an Outcome for each point that has results. */
GArray *history_get_outcomes(History *history, int64_t run, GError **error);
/* Returns the point's Attempts, oldest first. */
GPtrArray *history_get_attempts(History *history, int64_t run, PointRef point, GError **error);

/* Returns the newest run below `before` that has an ok result with this key and occurrence, or
 * 0. It sets `stage` to that result's. */
int64_t history_find_reusable(History *history, const char *reuse_key, int occurrence,
                              int64_t before, Stage *stage, GError **error);
