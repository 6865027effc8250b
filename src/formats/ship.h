/* The configs that tuning chose, as a file for the user's own code. */
#pragma once

#include "analysis/rank.h"
#include "spec/spec.h"

/* All is lent. */
typedef struct {
    const Ranking *ranking;
    const GArray *rows;   /* of guint32: for each problem, the row of its winner or of its config
                             in a cover. A problem that has none is left out */
    const char *format;   /* one that ship_has_format knows; unused with a template */
    const char *template; /* the path of --template, or NULL */
    const Spec *spec;     /* the run's, for tuning-yaml; NULL if it has none */
} ShipRequest;

/* c-header, vllm, triton or tuning-yaml. `name` may be NULL. */
bool ship_has_format(const char *name);

/* The whole file. `*note` is for standard error: what happens to a shape that was not tuned.
 * A guessed split is an error. The caller frees both. */
char *ship_export(const ShipRequest *request, char **note, GError **error);
