/* A heat map fills its pane with a coloured cell for each pair of values of two parameters. */
#pragma once

#include "analysis/pair_grid.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* A zeroed Heatmap is empty. */
typedef struct {
    const PairGrid *grid; /* borrowed; or NULL */
    Scroll across, down;
} Heatmap;

/* `grid` may be NULL. The cursor stays where it is. */
void heatmap_set(Heatmap *map, const PairGrid *grid);

/* The functions below need a map that has a grid. */
static inline const GridCell *heatmap_current(const Heatmap *map)
{
    return pair_grid_cell(map->grid, map->across.cursor, map->down.cursor);
}

void heatmap_move(Heatmap *map, Motion motion);
void heatmap_draw(Heatmap *map, Rect area, bool active);
