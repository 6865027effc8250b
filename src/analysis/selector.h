/* A selector gives any shape a config: its own if it was tuned, and otherwise the one that is
 * predicted to be fastest among those that the spec's rules allow. This is all that the exports
 * need to write one, with an estimate of what it loses. */
#pragma once

#include "analysis/predictor.h"
#include "analysis/unseen.h"

typedef struct {
    const Cover *cover;
    GArray *rows;     /* guint32: each served problem's row, in the order of their values */
    GArray *unserved; /* guint32: a row of each problem that has no config, and must not get one */
    GArray *dimensions; /* of Dimension */
    GArray *labels;     /* int: the problem's other parameters, which must match exactly */
    ConfigRules *rules;
    /* There is one of each for each combination of labels, unless there are no dimensions. */
    GPtrArray *workloads, *predictors;
    bool prefers_nearest; /* The nearest shape did better than the predictors on shapes left out. */
    Unseen unseen[UNSEEN_RULE_COUNT];
} Selector;

/* `rows` is the selection that the cover was made from. `spec` is NULL if the run has none, or if
 * it cannot be read. Both the cover and the spec must outlive the selector. */
Selector *selector_new(const Cover *cover, const GArray *rows, const Spec *spec);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

/* Returns a row (guint32) of each config that the predictors may pick. */
GArray *selector_list_choices(const Selector *selector);
/* Returns the untuned problem that would help most under that rule, or NULL if it knows of none. */
Point *selector_tune_next(const Selector *selector, UnseenRule rule);
