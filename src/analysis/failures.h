/* A selection's failures, grouped by cause, each group with the rule that picks it out. */
#pragma once

#include "analysis/rule.h"

typedef struct {
    Status status;
    char *cause;  /* the error, with its numbers and paths folded and no file:line; may be empty */
    GArray *rows; /* a selection */
    /* Its successes are all the table's points that ran, or were only to be built. Failures of
     * other groups count neither way, since one fault may hide another. */
    FailureRule rule;
    char *keep; /* the expression for a spec's `rules` that leaves the group out; NULL unless that
                   would lose no success and hide no wrong answer */
} FailureGroup;

/* Of FailureGroup, the largest first. */
GPtrArray *failures_explain(const Table *table, const GArray *rows);
/* The rows of all those groups. */
guint failures_count(const GPtrArray *groups);
