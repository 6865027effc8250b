/* Draws a scatter or a roofline in a pane. Its cursor steps along the Pareto front or, where there
 * is none, through the winners. */
#pragma once

#include "analysis/scatter.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* A zeroed ScatterPlot is empty. */
typedef struct {
    const Scatter *scatter; /* borrowed; or NULL */
    const char *caption;    /* it goes before the names of the axes; or NULL */
    Scroll stops;
    /* How many points fall in each cell is kept from frame to frame, as there may be a million. */
    guint32 *counts;
    int width, height;
} ScatterPlot;

/* `scatter` may be NULL, which also frees what the plot holds. */
void scatter_plot_set(ScatterPlot *plot, const Scatter *scatter, const char *caption);

/* The functions below need a plot that has a scatter. This one returns a row of the table. */
guint32 scatter_plot_current(const ScatterPlot *plot);
void scatter_plot_move(ScatterPlot *plot, Motion motion);
void scatter_plot_draw(ScatterPlot *plot, Rect area, bool active);
