/* Selects each problem's Pareto front by a run's objectives. */
#pragma once

#include "analysis/rank.h"

/* Returns those of `rows`, a selection in the ranking's order, that no other of their problem beats
 * in every objective. The objectives are the ranking's and the run's. It fails unless there are two
 * or more, and the results have them. A row with no rank is never on a front. */
GArray *front_select(const Ranking *ranking, const GArray *rows, GError **error);
/* Returns the full name of the first of the run's listed objectives that is not the ranking's, or
 * NULL. */
const char *front_second_objective(const Ranking *ranking);
