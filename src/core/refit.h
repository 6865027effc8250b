/* Fits the configs of a stored run to today's spec, which may have gained or lost parameters. */
#pragma once

#include "plan/plan.h"
#include "results/run.h"

typedef struct {
    const Mesh *mesh;     /* today's */
    const GArray *before; /* of Param: those that the run's spec had */
    /* Both are NULL unless the spec has gained or lost a parameter that is not derived. */
    Point *gained; /* the new parameters, each with its first value */
    char *remark;  /* a sentence on the change */
} Refit;

/* It borrows its arguments. It fails if the problem has changed, since times can then not be
 * compared. */
bool refit_start(Refit *refit, const GArray *before, const Run *run, const Plan *plan,
                 GError **error);
void refit_clear(Refit *refit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refit, refit_clear)

/* Returns the point with today's parameters, or NULL if it breaks one of today's rules. */
Point *refit_point(const Refit *refit, const Point *old, GError **error);
