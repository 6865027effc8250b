/* The policy that compares two runs by measuring their trials in pairs on one device, so that
 * whatever drifts falls on both alike. It measures until the verdicts are clear. */
#pragma once

#include "analysis/evidence.h"
#include "engine/policy.h"

/* Says how long to measure. */
typedef struct {
    int repeat;         /* exactly this many pairs of each point; 0 for as many as it takes */
    double time_budget; /* seconds */
    bool for_gate;      /* It is enough to know whether anything is slower. */
} PairingLimits;

/* `points` is the number of ratios in the comparison. */
Policy *interleave_policy_new(PairingLimits limits, double threshold, size_t points);

/* Announces two trials that are to be measured, the base first. `inputs` has the id of each input
 * that is compared, or one NULL; the policy takes it. Each trial comes with a stored reading for
 * each input, or with a failure, and those stand until its first pair. A trial that is not
 * announced is recorded as it comes. */
void interleave_add_trials(Policy *policy, Trial *const trials[MAX_RUNS], GPtrArray *inputs);
/* Announces a point that is not measured again, but counts in the overall change. */
void interleave_add_settled(Policy *policy, Interval change);
