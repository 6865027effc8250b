/* What Insight finds in the results that pass a filter. */
#pragma once

#include "analysis/rank.h"

typedef struct {
    const Ranking *ranking; /* lent */
    GStrv terms;            /* never NULL */
    size_t matches;
    GPtrArray *importance; /* of Importance */
    GPtrArray *groups;     /* of FailureGroup */
    GPtrArray *varying;    /* of names, those that matter most first */
} Study;

/* `terms` may be NULL. On a large run with failures it takes seconds. */
Study *study_new(const Ranking *ranking, GStrv terms, GError **error);
Study *study_ref(Study *study);
void study_unref(Study *study);

/* Whether study_new would only make it again. */
bool study_is_of(const Study *study, const Ranking *ranking, GStrv terms);
/* The index among those that vary, or -1. `name` may be NULL. */
int study_find_varying(const Study *study, const char *name);
