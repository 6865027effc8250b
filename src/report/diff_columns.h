/* The columns of a diff's table, for `kbench diff` and for the Compare view. */
#pragma once

#include "analysis/multi_compare.h"
#include "results/column.h"

/* The source of a cell. The cell's row is not used. */
typedef struct {
    const Comparison *comparison;
    const Pair *pair;
    bool configs_apart; /* the pair is two winners, whose configs have columns of their own */
    bool many_runs; /* more than two runs are side by side, so each change carries its verdict */
} DiffRow;

/* Returns a GArray of Column, with one for each of the names in `params`. */
GArray *diff_columns(const GPtrArray *params, ColumnUse use);

/* Whether the pair has a ratio, but too few samples for an interval. */
bool diff_is_untested(const Pair *pair);
Emphasis diff_verdict_emphasis(Verdict verdict);

/* Returns the source of a column's cell in a comparison of several runs. The column's index chooses
 * the run, with 0 for B. The pair is NULL if that run has nothing to show in the row. */
DiffRow diff_row(const MultiCompare *multi, const Column *column, size_t row);
/* Sorts the rows by a column or, if it is NULL, by their present order. The sort is stable, and
 * rows that lack the value go last in either direction. */
void diff_sort(MultiCompare *multi, const Column *column, bool descending);
