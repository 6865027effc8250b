/* A heat map shows the best result at each pair of values of two parameters, for one problem at a
 * time. */
#pragma once

#include "plot/chart.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* A zeroed Heatmap is empty. */
typedef struct {
    Chart *chart; /* or NULL */
    guint panel;
    Scroll across, down;
} Heatmap;

/* Returns a chart that borrows all four arguments, or NULL if `x` or `y` is NULL. */
Chart *heatmap_chart(const Ranking *ranking, GStrv terms, const char *x, const char *y);
/* Takes ownership of `chart`, which may be NULL. The cursor stays where it is. */
void heatmap_set(Heatmap *map, Chart *chart);
void heatmap_clear(Heatmap *map);

/* The functions below need a map that has a chart. */
static inline const Panel *heatmap_panel(const Heatmap *map)
{
    return map->chart->panels->pdata[map->panel];
}

/* Returns the number of rows that the whole map takes, with its title. */
int heatmap_height(const Heatmap *map);
void heatmap_move(Heatmap *map, Motion motion);
void heatmap_step_panel(Heatmap *map, bool forward);
void heatmap_draw(Heatmap *map, Rect area, bool active);
