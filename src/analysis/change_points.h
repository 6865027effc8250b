/* Finds where a noisy series moves to a new level and stays there. */
#pragma once

#include <stddef.h>

/* Sets each of `levels` to the median of the stretch that its value belongs to, so a change point
 * is where the level differs from the one before. Neighbouring levels differ by more than the share
 * `threshold`. The values must be positive. */
void change_points_find(const double *values, size_t count, double threshold, double *levels);
