/* The last stage of a run makes sure of its winners. It gives each the full check, and holds the
 * finals that no race has held. It is both the source and the policy of that stage. */
#pragma once

#include "analysis/cover.h"
#include "engine/policy.h"
#include "engine/trial_source.h"

/* How configs are picked from a run's results. All zero picks each problem's winner. */
typedef struct {
    RankOptions rank;
    const char *const *filters;
    CoverGoal goal;
    const GArray *rows; /* guint32: these are picked too; or NULL */
} Choice;

/* All of this must outlive the stage. */
typedef struct {
    const Plan *plan;
    const char *output_dir;
    History *history;
    int64_t run;
    /* What this picks is checked, apart from the run's own winners. It may be NULL. */
    const Choice *choice;
    bool holds_finals;
    bool after_race; /* as in finals_new */
    bool seeks_idle_params;
    /* If this set of point keys is given, the stage concerns only their problems. Each of them is
     * checked, and meets its problem's winner in a final. */
    GHashTable *challengers;
} WinnersRequest;

/* Returns the source, and gives its policy. Freeing the policy does nothing. */
TrialSource *winners_new(const WinnersRequest *request, Policy **policy, GError **error);
