/* The configs that a model learns from, in the order in which they were proposed. */
#pragma once

#include "search/likeness.h"

typedef struct {
    Point *point;
    uint64_t key;
    Code code;
    double cost;     /* NAN in flight; INFINITY if it failed */
    bool surrounded; /* its neighbours are among the candidates */
    bool spent;      /* no candidate close to it is left */
} Trial;

typedef struct {
    int count;
    Trial all[MOST_ROWS];
} Trials;

void trials_clear(Trials *trials);
/* By trial: the normal quantile of its rank, so outliers and failures do no harm; NAN in flight. */
void trials_score(const Trials *trials, double *scores);
/* Makes room, keeping the best and the newest. */
void trials_thin(Trials *trials);
/* The best that worked and is not spent, or NULL. */
Trial *trials_leader(Trials *trials);
