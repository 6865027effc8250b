/* Explains a run: what makes its points fail, and which parameters matter. */
#pragma once

#include "core/query.h"

typedef struct {
    Ranked *ranked;
    GPtrArray *failures;   /* FailureGroup */
    GPtrArray *commands;   /* for each group, the command that reproduces its first row, or NULL */
    GPtrArray *importance; /* Importance */
} Explanation;

Explanation *why_explain(History *history, const Query *query, GError **error);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)
