/* Shows how the best result of a problem improved as its results came in. Each function takes any
 * row of that problem. */
#pragma once

#include "analysis/rank.h"
#include "ui/draw.h"

/* Appends the curve in one line of at most `cells`, between its first value and its last. It
 * appends nothing until there are two results. */
void best_curve_format(GString *out, const Ranking *ranking, guint32 of_row, int cells);
/* Draws the curve with its axes, and a dot for each result. */
void best_curve_draw(const Ranking *ranking, guint32 of_row, Rect area);
