/* Finds a short expression that tells failing points from those that work. */
#pragma once

#include "results/table.h"

/* The terms that a rule over one table may test. They borrow the table, and serve many rules. */
typedef struct RuleTerms RuleTerms;

RuleTerms *failure_rule_terms_new(const Table *table);
void failure_rule_terms_free(RuleTerms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleTerms, failure_rule_terms_free)

typedef struct {
    char *text;                 /* true of the failing points; NULL if no rule fits */
    size_t failures, successes; /* how many of each it matches */
} FailureRule;

/* `failed` and `passed` are selections. A rule must match at least a quarter of the failures,
 * and more than so wide a search would match by luck. The caller frees its text. */
FailureRule failure_rule_find(const Table *table, const RuleTerms *terms, const GArray *failed,
                              const GArray *passed);
