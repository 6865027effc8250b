/* Predicts which of a few configs is fastest on a shape that was not tuned. A small decision tree
 * over the shape gives each config a cost, which is multiplied by the work that its tiles waste. */
#pragma once

#include "analysis/tilings.h"

typedef struct Branch {
    /* The test is that the product of these dimensions, as a mask of bits, is at most `limit`. With
     * a `multiple`, it is that the one dimension is a multiple of that. */
    guint32 dimensions;
    double limit;
    int multiple;
    struct Branch *yes, *no; /* NULL in a leaf */
    int *costs;              /* of a leaf, by choice; the least is 1000 */
} Branch;

typedef struct {
    const Workload *workload;
    GArray *choices; /* guint32: configs of the workload */
    GArray *tilings; /* of Tiling */
    Branch *tree;
} Predictor;

/* Learns from `shapes` (guint32), which must not be empty. It chooses among `choices` (guint32), or
 * among a few configs of its own choice if that is NULL. */
Predictor *predictor_new(const Workload *workload, const GArray *shapes, const GArray *choices);
void predictor_free(Predictor *predictor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Predictor, predictor_free)

/* Returns the cheapest config that the rules allow for the shape, or NO_ROW. */
guint32 predictor_pick(const Predictor *predictor, size_t shape);
