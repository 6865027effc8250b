/* The rows of Compare: several runs, each held against the first. The rows are the points of the
 * first two. */
#pragma once

#include "analysis/compare.h"

typedef struct {
    GPtrArray *comparisons; /* of Comparison: of run B, of run C, and so on */
    GPtrArray *places;      /* for each but B, by row of A: the index of its pair, or NO_ROW */
    GArray *pairs;          /* those of the first, in the order shown */
    GPtrArray *params;      /* the names that are worth a column, the problem's first */
} Lineup;

typedef enum { BY_MESH, BY_PARAM, BY_BASE_TIME, BY_TIME, BY_CHANGE } LineupKey;

typedef struct {
    LineupKey key;
    const char *param; /* for BY_PARAM */
    int other;         /* for BY_TIME and BY_CHANGE: 0 for run B, 1 for C */
    bool descending;
} LineupOrder;

/* `rankings` has two or more, and then NULL. */
Lineup *lineup_new(const Ranking *const *rankings, const CompareOptions *options, GError **error);
void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)

/* Stable. Rows that lack the key go last either way. */
void lineup_sort(Lineup *lineup, LineupOrder order);

static inline int lineup_others(const Lineup *lineup)
{
    return (int)lineup->comparisons->len;
}

static inline const Comparison *lineup_comparison(const Lineup *lineup, int other)
{
    return lineup->comparisons->pdata[other];
}

/* "B" for other 0. */
const char *lineup_letter(int other);
/* The row's pair of A and that run. NULL if A lacks the point, unless that run is B. */
const Pair *lineup_pair(const Lineup *lineup, size_t row, int other);
/* `row` is of that side's table, or NO_ROW. */
Value lineup_value(const Ranking *side, guint32 row, const char *name);
