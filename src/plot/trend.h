/* Draws a trend as SVG. */
#pragma once

#include "analysis/trend.h"

/* Returns an SVG document with a panel for each problem. All have the runs in the same places. */
char *draw_trend(const Trend *trend);
