/* What the Insight view computes in the background. It has three layers, and each is kept for as
 * long as what it was made from stays the same. */
#pragma once

#include "analysis/pair_grid.h"
#include "analysis/scatter.h"

/* What the user chose. The names are interned, and NULL leaves the choice to the model. */
typedef struct {
    guint problem; /* an index among the problems that pass the filter */
    bool all_problems;
    const char *heat[GRID_AXES], *scatter[SCATTER_AXES];
} InsightChoice;

/* The results that pass the filter. */
typedef struct {
    const Ranking *ranking; /* borrowed */
    GStrv terms;            /* never NULL */
    GArray *rows;
    GArray *starts;    /* of guint32: where each problem starts in `rows`, and then their number */
    GPtrArray *groups; /* FailureGroup */
} Overview;

/* Those of one problem, or of all. */
typedef struct {
    guint first, end; /* in the overview's rows */
    GArray *rows;
    Standings *standings;
    GPtrArray *importance; /* Importance */
    GArray *interactions;  /* Interaction */
    GPtrArray *varying;    /* the names of the parameters that vary, most important first */
    GPtrArray *figures;    /* the names of what the scatter may show */
    DevicePeaks peaks;
    Scatter *roofline; /* or NULL */
} Focus;

typedef struct {
    InsightChoice choice;
    InsightChoice used; /* the choice, with its gaps filled */
    Overview *overview;
    Focus *focus;
    PairGrid *grid;      /* or NULL */
    Scatter *scatter;    /* or NULL */
    char *scatter_error; /* why the chosen figures are not those of the scatter; or NULL */
} InsightModel;

/* `previous` may be NULL. The new model shares with it what is still valid. */
InsightModel *insight_model_new(InsightChoice choice, const InsightModel *previous);
/* These two have the signatures of ViewModelOps. */
bool insight_model_compute(void *model, const Ranking *const *rankings, GStrv terms,
                           GError **error);
void insight_model_free(void *data);

static inline guint insight_model_problems(const InsightModel *model)
{
    return model->overview->starts->len - 1;
}

/* Returns the index of `name` among `names`, or -1. `name` may be NULL. */
int insight_find_name(GPtrArray *names, const char *name);
