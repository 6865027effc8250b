/* Estimates each config's loss on some of a workload's shapes, measured or not, and shortlists the
 * few configs that a predictor is to choose among. */
#pragma once

#include "analysis/tilings.h"

/* This stands in for the loss of a config that fails, is wrong somewhere, or is forbidden. */
#define FAILURE_LOSS 5.0
/* A further config or test must lower the mean loss by this much. */
#define LEAST_GAIN 0.001

typedef struct {
    const Workload *workload;
    const GArray *shapes; /* guint32: only these have estimates */
    GArray *tilings;      /* of Tiling */
    double total_share;
    /* These are laid out as the workload's losses are. A waste is the logarithm of the padding. */
    double *losses, *wastes;
} Estimates;

/* The tilings are found from `configs` (guint32), or from the better configs if that is NULL. */
Estimates *estimates_new(const Workload *workload, const GArray *shapes, const GArray *configs);
void estimates_free(Estimates *estimates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimates, estimates_free)

/* Even a rare shape counts a little, since the shapes near it may not be rare. */
static inline double estimates_share(const Estimates *estimates, size_t shape)
{
    return 0.05 + 0.95 * estimates->workload->shares[shape];
}

/* Returns a few configs (guint32), such that each shape has a fast one among them, and awkward
 * shapes have one that the rules allow. There is at least one. */
GArray *shortlist_make(const Estimates *estimates);
