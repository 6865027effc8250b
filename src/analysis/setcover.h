/* Chooses a few columns of a matrix of costs, so that every line has a cheap one among them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t problems, configs;
    const double *costs; /* by config, then by problem; from 1 up, or INFINITY where it is no use */
} Costs;

/* The indices (guint32) of at most `most` configs whose worst problem costs least. If `within` is
 * not 0, the fewest that reach it, if any do. Where no choice serves every problem, it serves many.
 * `*exact` is false if the search gave up, which it does after a fixed amount of work. */
GArray *setcover_choose(const Costs *costs, size_t most, double within, bool *exact);
