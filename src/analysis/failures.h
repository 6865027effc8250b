/* Groups a selection's failures by cause, and finds the rule that picks out each group. */
#pragma once

#include "analysis/failure_rule.h"

typedef struct {
    Status status;
    char *cause;  /* the error, with its numbers and paths folded and no file:line; may be empty */
    GArray *rows; /* a selection */
    /* The rule's successes are all the table's points that ran, or that were only to be built.
     * Failures of other groups count neither way, since one fault may hide another. */
    FailureRule rule;
    char *keep; /* the expression for a spec's `rules` that leaves the group out; NULL unless that
                   would lose no success and hide no wrong answer */
} FailureGroup;

/* Returns a FailureGroup for each cause, largest first. */
GPtrArray *failures_explain(const Table *table, const GArray *rows);
/* Counts the rows of all those groups. */
guint failures_count(const GPtrArray *groups);
