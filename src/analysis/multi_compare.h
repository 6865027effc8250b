/* The rows of Compare: several runs, each held against the first. The rows are the points of the
 * first two. */
#pragma once

#include "analysis/compare.h"

typedef struct {
    GPtrArray *comparisons; /* of Comparison: of run B, of run C, and so on */
    GPtrArray *places;      /* for each but B, by row of A: the index of its pair, or NO_ROW */
    GArray *pairs;          /* those of the first, in the order shown */
    GPtrArray *params;      /* the names that are worth a column, the problem's first */
} MultiCompare;

typedef enum { BY_MESH, BY_PARAM, BY_BASE_TIME, BY_TIME, BY_CHANGE } MultiCompareKey;

typedef struct {
    MultiCompareKey key;
    const char *param; /* for BY_PARAM */
    int other;         /* for BY_TIME and BY_CHANGE: 0 for run B, 1 for C */
    bool descending;
} MultiCompareOrder;

/* `rankings` has two or more, and then NULL. */
MultiCompare *multi_compare_new(const Ranking *const *rankings, const CompareOptions *options,
                                GError **error);
void multi_compare_free(MultiCompare *multi);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MultiCompare, multi_compare_free)

/* Stable. Rows that lack the key go last either way. */
void multi_compare_sort(MultiCompare *multi, MultiCompareOrder order);

static inline int multi_compare_others(const MultiCompare *multi)
{
    return (int)multi->comparisons->len;
}

static inline const Comparison *multi_compare_comparison(const MultiCompare *multi, int other)
{
    return multi->comparisons->pdata[other];
}

/* "B" for other 0. */
const char *multi_compare_letter(int other);
/* The row's pair of A and that run. NULL if A lacks the point, unless that run is B. */
const Pair *multi_compare_pair(const MultiCompare *multi, size_t row, int other);
/* `row` is of that side's table, or NO_ROW. */
Value multi_compare_value(const Ranking *side, guint32 row, const char *name);
