/* Reads what an engine needs to know of earlier work, to resume a run or to reuse a result. */
#pragma once

#include "db/history.h"
#include "results/costs.h"
#include "results/record.h"

/* How a point of a run ended. If it has several results and one is not ok, it has that status. */
typedef struct {
    PointRef ref;
    Status status;
    bool racing; /* It has FLAG_RACING. */
    Costs costs; /* what its search was told; the first is NAN if that was nothing */
    int results, ok;
    bool by_hand; /* It has FLAG_TRIED. */
} Outcome;

/* Returns an Outcome for each point that has results. */
GArray *history_get_outcomes(History *history, int64_t run, GError **error);
/* Returns the point's Attempts, oldest first. */
GPtrArray *history_get_attempts(History *history, int64_t run, PointRef point, GError **error);

/* How a stored result came about, beyond what a table holds of it. */
typedef struct {
    PointRef ref;
    int64_t build_id;
    Build *build; /* NULL if nothing was built */
    char *reuse_key;
    int64_t reused_from;
    char *dir;           /* where its last execution wrote; or NULL */
    double execution_ms; /* the mean wall time of its executions */
} ResultOrigin;

/* `row` is the result's index in the run's table. */
ResultOrigin *history_get_origin(History *history, int64_t run, size_t row, GError **error);
void result_origin_free(ResultOrigin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultOrigin, result_origin_free)

/* What a reused result keeps of its standing in the run that measured it. */
typedef struct {
    Stage stage;
    bool is_disturbed; /* It has FLAG_BUSY. */
} ReusedStanding;

/* Returns the newest run below `before` that has an ok result with this key and occurrence, or
 * 0. It sets `standing` to that result's. */
int64_t history_find_reusable(History *history, const char *reuse_key, int occurrence,
                              int64_t before, ReusedStanding *standing, GError **error);
