/* Cartesian products of lists of groups. They turn `constants`, `groups` and `pool` into plain
 * groups. */
#pragma once

#include "spec/space.h"

/* This is what the products of one file have cost so far. It starts at zero. */
typedef struct {
    double spent;
} CrossBudget;

/* Replaces `*groups` by each of them merged with each of `inner`, which changes fastest. If both
 * have a name, the inner values win, and a $ on either side holds. */
bool cross_groups(GPtrArray **groups, const GPtrArray *inner, CrossBudget *budget, GError **error);
/* Adds to `points` a group for each combination of the values of `group`. The last axis changes
 * fastest. */
bool cross_expand(GPtrArray *points, const GArray *group, CrossBudget *budget, GError **error);
/* Folds a file's `groups` and `constants` keys into its subspace's groups. Call it after all its
 * keys are read. */
bool cross_subspace(Subspace *subspace, GError **error);
