/* The best result at each pair of values of two parameters, one problem at a time. */
#pragma once

#include "plot/chart.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* All zero is an empty map. */
typedef struct {
    Chart *chart; /* or NULL */
    guint panel;
    Scroll across, down;
} Heatmap;

/* It lends from all four. NULL without both `x` and `y`. */
Chart *heatmap_chart(const Ranking *ranking, GStrv terms, const char *x, const char *y);
/* Takes `chart`, which may be NULL. The cursor stays. */
void heatmap_set(Heatmap *map, Chart *chart);
void heatmap_clear(Heatmap *map);

/* The rest are for a map that has a chart. */
static inline const Panel *heatmap_panel(const Heatmap *map)
{
    return map->chart->panels->pdata[map->panel];
}

/* The rows that it takes in full, with its title. */
int heatmap_height(const Heatmap *map);
void heatmap_move(Heatmap *map, Motion motion);
void heatmap_step_panel(Heatmap *map, bool forward);
void heatmap_draw(Heatmap *map, Rect area, bool active);
