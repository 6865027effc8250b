/* Filters and sorts the rows of a ranked table. A selection is a GArray of row numbers (guint32).
 */
#pragma once

#include "analysis/rank.h"
#include "mesh/filter.h"
#include "results/column.h"

static inline guint32 select_at(const GArray *rows, size_t index)
{
    return g_array_index(rows, guint32, index);
}

/* Makes a filter whose terms may name a GArray of Column. */
Filter *select_filter_new(const GArray *columns, const char *const *terms, GError **error);

/* Selects the rows that match the filter `terms`, in the ranking's order. `terms` may be NULL, and
 * may name the columns that analysis/result_columns.c offers to filters. */
GArray *select_rows(const Ranking *ranking, const char *const *terms, GError **error);
/* Keeps the first `top` ranked rows of each problem, from a selection in the ranking's order. For a
 * plain benchmark, it keeps the first `top` rows. */
void select_top(const Ranking *ranking, GArray *rows, size_t top);

/* Sorts by one of result_columns. The sort is stable, and rows that lack the value go last in
 * either direction. */
void select_sort(const Ranking *ranking, GArray *rows, const Column *column, bool descending);
void select_sort_by_param(const Table *table, GArray *rows, int param, bool descending);

/* Whether the parameter has more than one value among `rows`. */
bool select_varies(const Table *table, const GArray *rows, int param);

/* Selects every row of a table, in mesh order. */
GArray *select_in_mesh_order(const Table *table);
