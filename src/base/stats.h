/* Statistics of samples. A function that gets too few values returns NAN. */
#pragma once

#include <stddef.h>

/* Sorts in place, the least first. No value may be NAN. */
void stats_sort(double *values, size_t count);

/* Returns the middle value, or the mean of the middle two. */
double stats_median(const double *values, size_t count);
/* `percent` is 0 to 100. It interpolates between neighbours, as NumPy does by default. */
double stats_percentile(const double *values, size_t count, double percent);
/* Returns the median of the values' distances from their median. */
double stats_median_distance(const double *values, size_t count);
double stats_mean(const double *values, size_t count);
/* Returns the sample standard deviation, which divides by count - 1. */
double stats_deviation(const double *values, size_t count);

/* Returns the probability that Student's t exceeds `t`. The degrees of `freedom` need not be
 * whole. */
double stats_t_tail(double t, double freedom);
/* Returns the t that is exceeded with probability `tail`, which must be above 0 and at most 0.5. */
double stats_t_critical(double tail, double freedom);
