#include "ui/views/insight_layout.h"

enum { TWO_COLUMNS = 140, CHART_WIDTH = 48, LEAST_HEIGHT = 14, LEAST_LIST_ROWS = 2, GAP = 1 };

static int sum_rows(const PaneWishes *wishes, Pane first)
{
    int sum = 0;
    for (Pane pane = first; pane < PANE_HEAT; pane++)
        sum += wishes->rows[pane];
    return sum;
}

/* Deals out the rows to the lists from `first` on, one at a time. The first pane and the one with
 * the keyboard get more turns. */
static void stack_lists(const PaneWishes *wishes, Pane first, Rect area, Rect *panes)
{
    int heights[PANE_COUNT] = {0}, spare = area.height;
    for (Pane pane = first; pane < PANE_HEAT; pane++)
        spare -= heights[pane] = MIN(wishes->rows[pane], LEAST_LIST_ROWS);
    const Pane turns[] = {wishes->active, wishes->active, PANE_CHANGE, wishes->active,
                          PANE_CHANGE,    PANE_FAILURES,  PANE_CHANGE, PANE_TOGETHER};
    for (size_t turn = 0; spare > 0 && turn < area.height * G_N_ELEMENTS(turns); turn++) {
        Pane pane = turns[turn % G_N_ELEMENTS(turns)];
        if (heights[pane] && heights[pane] < wishes->rows[pane]) {
            heights[pane]++;
            spare--;
        }
    }
    for (Pane pane = first; pane < PANE_HEAT; pane++)
        panes[pane] = rect_take_top(&area, heights[pane]);
}

static void place_charts(const PaneWishes *wishes, Rect area, Rect *panes)
{
    Pane charts[PANE_COUNT];
    int count = 0, kept = 0;
    for (Pane pane = PANE_HEAT; pane < PANE_COUNT; pane++) {
        if (!wishes->rows[pane])
            continue;
        kept = pane == wishes->chart ? count : kept;
        charts[count++] = pane;
    }
    int shown = MIN(MAX(area.width / CHART_WIDTH, 1), count), first = MAX(kept + 1 - shown, 0);
    for (int i = 0; i < shown; i++) {
        panes[charts[first + i]] = rect_take_left(&area, area.width / (shown - i));
        rect_take_left(&area, GAP);
    }
}

void insight_lay_out(const PaneWishes *wishes, Rect area, Rect *panes)
{
    for (Pane pane = 0; pane < PANE_COUNT; pane++)
        panes[pane] = (Rect){0};
    if (wishes->zoomed || area.height < LEAST_HEIGHT) {
        panes[wishes->active] = area;
        return;
    }
    int change = wishes->rows[PANE_CHANGE], others = sum_rows(wishes, PANE_TOGETHER);
    bool two_columns = area.width >= TWO_COLUMNS && change && others;
    bool has_charts =
        wishes->rows[PANE_HEAT] || wishes->rows[PANE_SCATTER] || wishes->rows[PANE_ROOFLINE];
    int tenths = !has_charts ? 10 : wishes->active >= PANE_HEAT || two_columns ? 5 : 6;
    int wanted = two_columns ? MAX(change, others) : change + others;
    Rect lists = rect_take_top(&area, MIN(wanted, area.height * tenths / 10));
    if (two_columns) {
        panes[PANE_CHANGE] = rect_take_left(&lists, lists.width * 11 / 20);
        rect_take_left(&lists, GAP);
    }
    stack_lists(wishes, two_columns ? PANE_TOGETHER : PANE_CHANGE, lists, panes);
    place_charts(wishes, area, panes);
}
