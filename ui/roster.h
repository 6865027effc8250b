/* The columns of a list of runs. */
#pragma once

#include "results/run.h"
#include "ui/grid.h"

extern const Column roster_newest_first;

/* The first holds the marks. `order` is the one that the runs are sorted by. */
void roster_add_columns(Grid *grid, const GPtrArray *runs, const Column *order);
void roster_fill(const Run *run, bool marked, const Column *column, Cell *cell);
/* As strcmp, by what the column shows. */
int roster_compare(const Run *a, const Run *b, const Column *column);
