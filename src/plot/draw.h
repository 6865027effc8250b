/* Draws a chart. */
#pragma once

#include "plot/chart.h"

/* An SVG document with the panels one below another. */
char *draw_chart(const Chart *chart);
