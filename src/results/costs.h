/* What a search is told of one config. */
#pragma once

#include <math.h>

#include "spec/objective.h"

typedef struct {
    int count;                      /* of objectives */
    double values[MOST_OBJECTIVES]; /* each is positive and better when lower, or else NAN */
    double violation;               /* of the constraints; 0 if they hold */
} Costs;

/* `cost` is NAN for a failure. */
static inline Costs costs_of_one(double cost)
{
    return (Costs){1, {cost}, 0};
}

static inline bool costs_are_known(const Costs *costs)
{
    bool known = costs->count > 0;
    for (int i = 0; i < costs->count; i++)
        known &= !isnan(costs->values[i]);
    return known;
}

/* Whether the config worked and meets the constraints. */
static inline bool costs_are_feasible(const Costs *costs)
{
    return costs_are_known(costs) && costs->violation == 0;
}
