/* Explains a run: which parameters matter, and what makes its points fail. */
#pragma once

#include "analysis/standings.h"
#include "core/query.h"

typedef struct {
    Ranked *ranked;
    Standings *standings;
    GPtrArray *importance; /* Importance */
    GArray *interactions;  /* Interaction */
    GPtrArray *failures;   /* FailureGroup */
    GPtrArray *commands;   /* for each group, the command that reproduces its first row, or NULL */
} Explanation;

Explanation *why_explain(History *history, const Query *query, GError **error);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)
