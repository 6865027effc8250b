/* Draws a chart as SVG. */
#pragma once

#include "plot/chart.h"

/* Returns an SVG document with the panels one below another. */
char *draw_chart(const Chart *chart);
