/* Choosing and ordering the rows of a ranked table. A selection is a GArray of guint32 rows. */
#pragma once

#include "analysis/rank.h"

static inline guint32 select_at(const GArray *rows, size_t index)
{
    return g_array_index(rows, guint32, index);
}

/* The rows that match the filter `terms` (may be NULL), in the ranking's order. The names are the
 * parameters, the metrics, and status, time, rank, stage and device. */
GArray *select_rows(const Ranking *ranking, const char *const *terms, GError **error);
/* Keeps the first `top` ranked rows of each problem, from a selection in the ranking's order. Of
 * a plain benchmark, the first `top` rows. */
void select_top(const Ranking *ranking, GArray *rows, size_t top);

typedef enum { SORT_RANK, SORT_TIME, SORT_SPREAD, SORT_SLOWDOWN, SORT_PARAM, SORT_METRIC } SortBy;

/* Stable. `column` is the parameter or the metric. Rows that lack the key go last either way. */
void select_sort(const Ranking *ranking, GArray *rows, SortBy by, int column, bool descending);

/* Whether the parameter has more than one value among `rows`. */
bool select_varies(const Table *table, const GArray *rows, int param);

/* Selects every row of a table, in mesh order. */
GArray *select_in_mesh_order(const Table *table);
