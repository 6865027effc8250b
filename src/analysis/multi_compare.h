/* Compares several runs, each against the first. The runs are called A, B, C and so on, and the
 * rows are the points of A and B. */
#pragma once

#include "analysis/compare.h"

typedef struct {
    GPtrArray *comparisons; /* Comparison: A with B, A with C, and so on */
    GPtrArray *places;      /* for each run after B, by row of A: its pair's index, or NO_ROW */
    GArray *pairs;          /* the pairs of A with B, in the order shown */
    GPtrArray *params;      /* the parameters that deserve a column, the problem's first */
} MultiCompare;

/* `rankings` has two or more rankings, and then NULL. */
MultiCompare *multi_compare_new(const Ranking *const *rankings, const CompareOptions *options,
                                GError **error);
void multi_compare_free(MultiCompare *multi);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MultiCompare, multi_compare_free)

static inline int multi_compare_others(const MultiCompare *multi)
{
    return (int)multi->comparisons->len;
}

static inline const Comparison *multi_compare_comparison(const MultiCompare *multi, int other)
{
    return multi->comparisons->pdata[other];
}

/* Returns a run's letter, which is "B" for `other` 0. */
const char *multi_compare_letter(int other);
/* Returns the row's pair of A and that run. It is NULL if A lacks the point, unless that run is
 * B. */
const Pair *multi_compare_pair(const MultiCompare *multi, size_t row, int other);
