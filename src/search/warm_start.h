/* Keeps the best known configs of each problem, so that a search can start from those of the
 * nearest problems. */
#pragma once

#include "mesh/split.h"

typedef struct WarmStart WarmStart;

/* Borrows `split`. */
WarmStart *warm_start_new(const Split *split);
void warm_start_free(WarmStart *warm_start);
/* `source` tells runs apart, since their costs cannot be compared. A higher one is newer. */
void warm_start_add(WarmStart *warm_start, int64_t source, const Point *point, double cost);

/* Returns the best configs of the problems nearest to `problem`, best first. Each is a Point
 * with the values of `problem` in place of its own, and need not be in any mesh. Each of the
 * first `*winners` is the best of its problem and run. */
GPtrArray *warm_start_hints(const WarmStart *warm_start, const Point *problem, int *winners);
