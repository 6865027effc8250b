/* The two panes of the Insight view that are plain lists: the interactions and the failures. */
#pragma once

#include "analysis/failures.h"
#include "analysis/interactions.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* Each list's rows are counted in its Scroll. A pane takes one more, for its title. */
void insight_draw_interactions(const Table *table, const GArray *interactions, Scroll *scroll,
                               Rect area, bool active);

/* The advice takes this many rows below the failures, while their pane has the keyboard. */
enum { ADVICE_ROWS = 4 };

void insight_draw_failures(const GPtrArray *groups, Scroll *scroll, Rect area, bool active);
