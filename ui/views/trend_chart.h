/* Draws one series of a trend: a mark for each run, the levels, and the change points. */
#pragma once

#include "analysis/trend.h"
#include "ui/mouse.h"

/* The entry `cursor` is always in view. A click on an entry calls `choose` with it as the column.
 */
void trend_chart_draw(Rect area, const Trend *trend, const TrendSeries *series, guint cursor,
                      SelectFunc *choose);
/* Appends the newest entries as a line of at most `width` cells. */
void trend_chart_append_small(GString *out, const TrendSeries *series, int width);
Style trend_chart_style(const TrendEntry *entry);
