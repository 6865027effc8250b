/* Finds the parameters that are tiles of a dimension. Work is rounded up to whole tiles, which
 * makes a config's loss a sawtooth in that dimension, and no threshold could follow that. */
#pragma once

#include "analysis/workload.h"

typedef struct {
    guint dimension;
    int param;
} Tiling;

/* Returns the tilings (Tiling) that explain much of how the losses of `configs` change among
 * `shapes`. Both are of guint32. A dimension has at most one. */
GArray *tilings_find(const Workload *workload, const GArray *shapes, const GArray *configs);

/* Returns 1 if the config has no such tile. */
int64_t tiling_tile(const Workload *workload, Tiling tiling, size_t config);
/* Returns `cost` times the work with whole tiles over the work without. */
double tilings_pad(const Workload *workload, const GArray *tilings, const double *sizes,
                   size_t config, double cost);
