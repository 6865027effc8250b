/* Tracks a cursor in a list, and the part of the list that is on the screen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_PAGE_UP,
    MOVE_PAGE_DOWN,
    MOVE_FIRST,
    MOVE_LAST,
    MOVE_LEFT,
    MOVE_RIGHT,
} Motion;

typedef struct {
    size_t count, cursor, top;
    size_t page; /* the number of rows on the screen */
    bool moved;  /* the user chose the cursor's row, so it should stay on that row */
} Scroll;

void scroll_move(Scroll *scroll, Motion motion);
/* Clamps the cursor to the list, and scrolls so that it is visible in `height` rows. */
void scroll_fit(Scroll *scroll, int height);
/* Returns the index after the last row on the screen. */
size_t scroll_end(const Scroll *scroll);
