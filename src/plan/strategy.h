/* Decides how a run chooses and samples its points. The command line overrides the spec. */
#pragma once

#include "mesh/split.h"
#include "plan/run_config.h"
#include "results/record.h"

typedef struct {
    const char *strategy;
    int budget; /* configs a problem, or in all for a cover; 0 for no limit, or BUDGET_AUTO */
    double time_budget; /* seconds; 0 for no limit */
    const char *seed;   /* NULL if none is given */
    bool by_problem;    /* it takes one problem after another, and does not just walk the mesh */
    bool races;
    /* It races, and only each problem's best counts. A front or a cover needs good samples of
     * slower configs too. */
    bool eliminates;
    bool has_final; /* it does not race, but its contenders get a final */
} Method;

/* The method borrows from `spec` and `options`. */
bool method_settle(Method *method, const Spec *spec, const RunConfig *options, const Split *split,
                   GError **error);
