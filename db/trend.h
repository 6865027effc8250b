/* What became of one point from run to run. */
#pragma once

#include "db/history.h"
#include "results/record.h"

typedef struct {
    int64_t run;
    Status status;
    double time_ms; /* NAN unless it is ok */
} TrendStep;

/* Of TrendStep, oldest first: the result at `row` of `run`, and the same point in those runs of
 * that name, among the last `most` up to `run`, that have it. */
GArray *history_get_trend(History *history, int64_t run, size_t row, int most, GError **error);
