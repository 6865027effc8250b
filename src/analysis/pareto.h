/* Finds the points that no other point beats on every objective at once. */
#pragma once

#include <glib.h>

/* `costs` holds `count` points of `dimensions` costs each, point after point. Lower is better, so
 * negate what is maximised. Returns the indices (guint32) of the front, by rising first cost. A
 * point with a NAN is left out, and equal points are all kept. */
GArray *pareto_front(const double *costs, size_t count, int dimensions);
