/* Chooses a few configs from a matrix of costs, so that every problem has a cheap one among
 * them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t problems, configs;
    const double *costs; /* by config, then by problem; from 1 up, or INFINITY if it is unusable */
} CostMatrix;

/* Returns the indices (guint32) of at most `most` configs, chosen so that the worst problem
 * costs least. If `within` is not 0, it returns the fewest configs that reach that cost, if any
 * do. If no choice serves every problem, it serves as many as it can. `*exact` is false if the
 * search gave up, which it does after a fixed amount of work. */
GArray *setcover_choose(const CostMatrix *costs, size_t most, double within, bool *exact);
