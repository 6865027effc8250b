/* Finds a short expression that tells failing points from those that work. */
#pragma once

#include "analysis/terms.h"

typedef struct {
    char *text;                 /* true of the failing points; NULL if no rule fits */
    size_t failures, successes; /* how many of each it matches */
} FailureRule;

/* `failed` and `passed` are selections. A rule matches at least a quarter of the failures, and more
 * than a search this wide would match by luck. The caller frees its text. */
FailureRule rule_find(const Table *table, const Terms *terms, const GArray *failed,
                      const GArray *passed);
