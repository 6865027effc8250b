/* The areas of the current frame that the mouse can click. A click moves a cursor and presses a
 * key, so a view needs little code for the mouse. */
#pragma once

#include "ui/draw.h"

/* Moves the owner's cursor to the cell that was clicked. */
typedef void SelectFunc(void *owner, size_t row, size_t column);

typedef struct {
    Rect area;
    const char *key;         /* the key to press, named as in terminal.h; or NULL */
    SelectFunc *select_cell; /* called with the next three fields; or NULL */
    void *owner;
    size_t row, column;
} MouseTarget;

void mouse_clear_targets(void);
void mouse_add_target(MouseTarget target);
/* Calls `select_cell` of every target at that position. Returns the key of the last one added that
 * has a key, or NULL. */
const char *mouse_hit(int x, int y);
