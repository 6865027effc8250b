/* How much each parameter of the config matters to the time. Times are compared within a problem;
 * those of a plain benchmark, across all its parameters. */
#pragma once

#include "analysis/rank.h"

typedef struct {
    Value value;
    double best_ms;  /* in any problem */
    double slowdown; /* its best over the problem's best: the geometric mean where it has a time */
} Level;

typedef struct {
    const char *name;
    double share;   /* of the variance of log time, that this parameter alone explains */
    GArray *levels; /* of Level, by rising value */
} Importance;

/* Of Importance, the largest share first: the parameters that vary among the ok rows of a
 * selection in the ranking's order. The shares add up to at most 1. */
GPtrArray *importance_measure(const Ranking *ranking, const GArray *rows);
