/* The best configs that are known, by problem: where a search starts from. */
#pragma once

#include "mesh/split.h"

typedef struct WarmStart WarmStart;

/* `split` is lent. */
WarmStart *warm_start_new(const Split *split);
void warm_start_free(WarmStart *warm_start);
/* `source` tells apart runs, whose costs cannot be compared; a higher one is newer. */
void warm_start_add(WarmStart *warm_start, int64_t source, const Point *point, double cost);

/* Of Point, best first: the winners of the problems nearest to `problem`, each with the values of
 * `problem` in place of its own. They need not be points of any mesh. The first `*winners`
 * are each the best of their problem and run. */
GPtrArray *warm_start_hints(const WarmStart *warm_start, const Point *problem, int *winners);
