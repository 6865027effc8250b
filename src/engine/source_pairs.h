/* The source for measuring again: the points that a comparison of two stored runs has paired, with
 * the builds that those runs left in the cache. */
#pragma once

#include "analysis/compare.h"
#include "engine/policy.h"
#include "engine/trial_source.h"

/* One of the two stored runs, the base first. */
typedef struct {
    const Plan *plan;
    const char *output_dir; /* of the new run */
} PairedRun;

/* Fails if a build has left the cache. It announces what is to be measured to `interleave`, a
 * policy from interleave_policy_new. With `only_doubtful`, that leaves out the points that failed
 * or are clearly the same. The plans must outlive the source. */
TrialSource *source_pairs_new(History *history, const Comparison *comparison,
                              const PairedRun runs[MAX_RUNS], bool only_doubtful,
                              Policy *interleave, GError **error);
/* Returns how many trials it has for the base (0) or for the other run (1). */
int64_t source_pairs_count(const TrialSource *source, int run);
