/* The best configs that are known, by problem: where a search starts from. */
#pragma once

#include "mesh/split.h"

typedef struct Lessons Lessons;

/* `split` is lent. */
Lessons *lessons_new(const Split *split);
void lessons_free(Lessons *lessons);
/* `source` tells apart runs, whose costs cannot be compared; a higher one is newer. */
void lessons_add(Lessons *lessons, int64_t source, const Point *point, double cost);

/* Of Point, best first: the winners of the problems nearest to `problem`, each with the values of
 * `problem` in place of its own. They need not be points of any mesh. The first `*winners`
 * are each the best of their problem and run. */
GPtrArray *lessons_hints(const Lessons *lessons, const Point *problem, int *winners);
