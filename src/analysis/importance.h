/* Measures how much each parameter of the config matters, near the winner and over the whole
 * space. Each ratio is taken within a problem, and is then a geometric mean over the problems. */
#pragma once

#include "analysis/standings.h"

typedef struct {
    Value value;
    double best_ms;  /* in any problem */
    double slowdown; /* of the best config with this value */
    double alone;    /* of the winner with only this value changed; NAN if that was not measured */
    guint32 row;     /* the config that has this value and comes nearest to its winner */
    guint results;
    guint wins; /* the number of problems whose winner has it */
    /* A launch that was cut off makes a figure only a lower bound. */
    bool best_is_bound, slowdown_is_bound, alone_is_bound;
} Level;

typedef struct {
    const char *name;
    int param;
    /* The slowdown of the best config without the winner's value; NAN if no problem has one. */
    double sensitivity;
    /* The part of the variance of log time that this parameter alone explains. It is NAN unless
     * the results stand for the whole space, and none was cut off. The shares add up to at most 1.
     */
    double share;
    GArray *levels; /* of Level, by rising value */
    bool sensitivity_is_bound;
} Importance;

/* Counts the results whose launch was cut off. */
guint importance_count_bounds(const Standings *standings);

/* Returns an Importance for each of the standings' parameters, the most sensitive first. */
GPtrArray *importance_measure(const Standings *standings);
