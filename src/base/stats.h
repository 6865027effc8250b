/* Statistics of samples. Too few values give NAN. */
#pragma once

#include <stddef.h>

/* Sorts in place, the least first. No value may be NAN. */
void stats_sort(double *values, size_t count);

/* The middle value, or the mean of the middle two. */
double stats_median(const double *values, size_t count);
/* `percent` is 0 to 100. It interpolates between neighbours, as NumPy does by default. */
double stats_percentile(const double *values, size_t count, double percent);
double stats_mean(const double *values, size_t count);
/* The sample standard deviation, which divides by count - 1. */
double stats_deviation(const double *values, size_t count);

/* The chance that Student's t exceeds `t`. `freedom` need not be whole. */
double stats_t_tail(double t, double freedom);
/* The t that is exceeded with the chance `tail`, which is above 0 and at most 0.5. */
double stats_t_critical(double tail, double freedom);
