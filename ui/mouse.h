/* What the mouse can hit in the frame on the screen. A click stands for keys, so a view needs
 * little code for the mouse. */
#pragma once

#include "ui/draw.h"

/* Puts the owner's cursor on what was hit. */
typedef void SelectFunc(void *owner, size_t row, size_t column);

typedef struct {
    Rect area;
    const char *key;         /* as terminal.h names it; or NULL */
    SelectFunc *select_cell; /* or NULL; with these three: */
    void *owner;
    size_t row, column;
} MouseTarget;

void mouse_clear_targets(void);
void mouse_add_target(MouseTarget target);
/* Aims every target at that cell, and returns the key of the last that has one, or NULL. */
const char *mouse_hit(int x, int y);
