/* Gives intervals to the changes between two runs that were measured apart. */
#pragma once

#include "analysis/evidence.h"
#include "analysis/noise.h"

typedef struct {
    Series base, other; /* in proportion to each run's cost; either may be empty */
    double change;

    /* unpaired_weigh sets these. The intervals are infinite if a side has too few samples. */
    Evidence evidence;
    bool is_excused; /* It is beyond all noise, but the machine's own drift could explain it. */
} UnpairedPoint;

typedef struct {
    Evidence overall;
    bool busy_machine; /* The points scatter as they do on a busy machine. */
} UnpairedSummary;

/* There must be a point. `on_cpu` says that the times are known to be a CPU's. */
UnpairedSummary unpaired_weigh(UnpairedPoint *points, size_t count, bool on_cpu, double threshold);
