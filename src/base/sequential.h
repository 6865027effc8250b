/* A sign test of paired measurements that stays valid however often it is looked at, so a caller
 * may measure until the answer is clear. It assumes nothing about the shape of the noise. Each
 * pair must be measured back to back, in random order. */
#pragma once

#include <stddef.h>

typedef struct {
    double estimate;  /* NAN if there is nothing to estimate from */
    double low, high; /* infinite while there are too few values */
} Interval;

/* Returns the median of `changes`, such as the logarithm of each pair's ratio, with a confidence
 * sequence. The chance that `low` is ever above the true median, at any count, is at most `tail`.
 * The same holds for `high` being below it. */
Interval sequential_median(const double *changes, size_t count, double tail);

/* Returns the fewest changes for which sequential_median gives finite bounds. */
size_t sequential_least_count(double tail);
