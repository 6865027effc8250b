/* Finds the best result at each pair of values of two parameters, for a heat map of slowdowns. */
#pragma once

#include "analysis/standings.h"

enum { GRID_ACROSS, GRID_DOWN, GRID_AXES };

typedef struct {
    double slowdown; /* a geometric mean over the problems; NAN if nothing here succeeded */
    guint32 row;     /* the result nearest to its winner, or else a failure, or else NO_ROW */
} GridCell;

typedef struct {
    const Ranking *ranking;
    int params[GRID_AXES];
    GArray *values[GRID_AXES]; /* of Value, rising */
    GridCell *cells;
    double worst;   /* of the slowdowns */
    bool averaged;  /* there are several problems */
    bool cut_short; /* a parameter has too many values, and only its lowest are here */
} PairGrid;

/* `rows` is the selection that the standings came from, with its failures. */
PairGrid *pair_grid_new(const Standings *standings, const GArray *rows, int across, int down);
void pair_grid_free(PairGrid *grid);

static inline const GridCell *pair_grid_cell(const PairGrid *grid, size_t x, size_t y)
{
    return &grid->cells[y * grid->values[GRID_ACROSS]->len + x];
}
