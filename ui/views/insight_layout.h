/* Shares the screen among the Insight view's panes. The lists are at the top, and below them stand
 * as many of the charts as fit side by side. */
#pragma once

#include "ui/draw.h"

typedef enum {
    PANE_CHANGE,
    PANE_TOGETHER,
    PANE_FAILURES,
    PANE_HEAT,
    PANE_SCATTER,
    PANE_ROOFLINE,
    PANE_COUNT
} Pane;

typedef struct {
    int rows[PANE_COUNT]; /* that each list could fill; 0 for any pane that has nothing to show */
    Pane active;
    Pane chart; /* the chart that last had the keyboard, which stays in view */
    bool zoomed;
} PaneWishes;

/* Fills in an area for each pane. One that is not shown has no height. */
void insight_lay_out(const PaneWishes *wishes, Rect area, Rect *panes);
