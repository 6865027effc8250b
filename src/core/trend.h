/* Reads the trend of a benchmark from the history, as `kbench trend` does. */
#pragma once

#include "analysis/trend.h"
#include "core/bisect.h"

/* A request borrows all that it points to. Any member may be zero. */
typedef struct {
    const char *name; /* of the runs, or a run that has it; NULL for that of the last run */
    RankOptions rank;
    const char *const *filters;
    double threshold;
} TrendRequest;

/* Whether the run belongs to the trend of that name. An unfinished one may lack its winners. */
bool trend_includes(const Run *run, const char *name);
Trend *trend_load(History *history, const TrendRequest *request, GError **error);

/* A bisection between the commits of two runs. It owns its members. */
typedef struct {
    RunConfig *config; /* which measures only the winner of the better run */
    char *good, *bad;
    bool finds_faster;
} TrendBisection;

/* Plans the search for the commit that moved a series, from the entry before `index` to that one.
 */
bool trend_plan_bisection(const Trend *trend, const TrendSeries *series, guint index,
                          TrendBisection *plan, GError **error);
void trend_bisection_clear(TrendBisection *plan);
