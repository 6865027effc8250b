/* Products of lists of groups, by which `constants`, `groups` and `pool` become plain groups. */
#pragma once

#include "spec/space.h"

/* What the products of one file have cost so far. It starts at zero. */
typedef struct {
    double spent;
} CrossBudget;

/* Replaces `*groups` by each of them merged with each of `inner`, which changes fastest. Where
 * both have a name, the inner values take its place, and a $ on either side holds. */
bool cross_groups(GPtrArray **groups, const GPtrArray *inner, CrossBudget *budget, GError **error);
/* Adds to `points` a group for each combination of the values of `group`, the last fastest. */
bool cross_expand(GPtrArray *points, const GArray *group, CrossBudget *budget, GError **error);
/* Once a file's keys are read, folds its `groups` and `constants` into the block's groups. */
bool cross_subspace(Subspace *subspace, GError **error);
