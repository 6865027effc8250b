/* What an engine needs to know of earlier work, to resume a run or to reuse a result. */
#pragma once

#include "db/history.h"
#include "results/record.h"

/* How a point of a run ended. Of several results, a failure counts. */
typedef struct {
    PointRef ref;
    Status status;
    bool racing; /* it has FLAG_RACING */
    double cost; /* as its search was told; else NAN */
    int results, ok;
} Outcome;

/* Of Outcome, one a point. */
GArray *history_get_outcomes(History *history, int64_t run, GError **error);
/* The files that the run depends on: path to digest. */
GHashTable *history_get_inputs(History *history, int64_t run, GError **error);
/* Of Attempt, oldest first. */
GPtrArray *history_get_attempts(History *history, int64_t run, PointRef point, GError **error);

/* The newest run but `except` with an ok result of this key and occurrence, or 0. It sets that
 * result's `stage`. */
int64_t history_find_reusable(History *history, const char *reuse_key, int occurrence,
                              int64_t except, Stage *stage, GError **error);
