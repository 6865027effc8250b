/* One runner's costs in a race, and what they say of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GArray *costs; /* of double, in order of arrival */
    int stalls;    /* samples in a row that have not bettered its best by 2% */
    bool keeps_first;
} Samples;

Samples samples_new(void);
void samples_clear(Samples *samples);
void samples_add(Samples *samples, double cost);

int samples_count(const Samples *samples);
/* From three samples on, the first is not trusted, unless it `keeps_first`. */
const double *samples_trusted(const Samples *samples, int *count);
/* The least of those; NAN if there is none. */
double samples_best(const Samples *samples);
/* Their median, which a spike does not move. */
double samples_median(const Samples *samples);
/* Their deviation as a share of their median, estimated so that spikes do not count. */
double samples_scatter(const Samples *samples);
bool samples_converged(const Samples *samples);
/* How many are at or under `limit`, the first included. */
int samples_under(const Samples *samples, double limit);
/* Mostly the best, a little the upper median, and worse with their true deviation. */
double samples_score(const Samples *samples);
