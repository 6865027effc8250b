/* What is known of a change, and the verdict that follows. A change is the logarithm of a ratio of
 * costs, so one above zero is for the worse. */
#pragma once

#include "analysis/compare.h"
#include "base/sequential.h"

/* The chance that a change lies beyond one given end of its `likely` interval. */
#define LIKELY_TAIL 0.025

typedef struct {
    Interval likely; /* the 95% interval, which is shown */
    Interval strict; /* It allows for all the points at once. An alarm needs it to exclude zero. */
} Evidence;

/* The verdict is faster, slower, same or unsure. */
Verdict evidence_judge_point(Evidence evidence, double threshold);
Verdict evidence_judge_overall(Evidence evidence, double threshold);

/* Returns the mean of two changes, of which the first has the weight `share`. Their errors may be
 * related in any way. */
Evidence evidence_mix(Evidence first, Evidence second, double share);

/* One point that was measured in pairs. */
typedef struct {
    Evidence evidence;
    size_t pairs;
} PairedPoint;

/* Returns the change that one pair shows. Both costs must be positive. */
double evidence_change(double base_cost, double other_cost);
/* `changes` has one for each pair, and `points` is the size of the whole comparison. The result
 * stays valid however often it is asked for as pairs are added. */
PairedPoint evidence_of_pairs(const double *changes, size_t count, size_t points, double threshold);
/* Returns the mean change of one or more points. */
Evidence evidence_of_points(const PairedPoint *points, size_t count, double threshold);
