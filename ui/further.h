/* The runs of Compare after A and B, each held against A. */
#pragma once

#include "analysis/compare.h"

typedef struct {
    Comparison *comparison;
    guint32 *places; /* by row of the base: the index of its pair, or NO_ROW */
} Further;

Further *further_new(const Ranking *base, const Ranking *other, const CompareOptions *options,
                     GError **error);
void further_free(void *further);
/* NULL if that row of the base, which may be NO_ROW, is in no pair. */
const Pair *further_pair(const Further *further, guint32 base_row);
