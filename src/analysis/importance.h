/* Measures how much each parameter of the config matters to the time. Times are compared within
 * a problem, but those of a plain benchmark are compared across all its parameters. */
#pragma once

#include "analysis/rank.h"

typedef struct {
    Value value;
    double best_ms;  /* in any problem */
    double slowdown; /* its best time over the problem's best, as a geometric mean over problems */
} Level;

typedef struct {
    const char *name;
    double share;   /* of the variance of log time that this parameter alone explains */
    GArray *levels; /* of Level, by rising value */
} Importance;

/* Returns an Importance for each parameter that varies among the ok rows, largest share first.
 * `rows` is a selection in the ranking's order. The shares add up to at most 1. */
GPtrArray *importance_measure(const Ranking *ranking, const GArray *rows);
