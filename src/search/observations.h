/* The configs that a model learns from, in the order in which they were proposed. */
#pragma once

#include "search/gp_kernel.h"

typedef struct {
    Point *point;
    uint64_t key;
    Encoding code;
    double cost;     /* NAN in flight; INFINITY if it failed */
    bool surrounded; /* its neighbours are among the candidates */
    bool spent;      /* no candidate close to it is left */
} Observation;

typedef struct {
    int count;
    Observation all[MOST_ROWS];
} Observations;

void observations_clear(Observations *observations);
/* By trial: the normal quantile of its rank, so outliers and failures do no harm; NAN in flight. */
void observations_score(const Observations *observations, double *scores);
/* Makes room, keeping the best and the newest. */
void observations_thin(Observations *observations);
/* The best that worked and is not spent, or NULL. */
Observation *observations_leader(Observations *observations);
