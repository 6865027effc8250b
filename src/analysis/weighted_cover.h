/* Chooses a few configs from a matrix of costs, so that a workload's total is lowest. */
#pragma once

#include "analysis/setcover.h"

/* Returns the indices (guint32) of at most `most` configs. They minimise the sum of each problem's
 * share times its least cost among them. Serving more problems comes first, whatever their shares.
 * `*exact` is false if the search gave up, which it does after a fixed amount of work. */
GArray *weighted_cover_choose(const CostMatrix *costs, const double *shares, size_t most,
                              bool *exact);
