/* What the mouse can hit in the frame on the screen. A click stands for keys, so a view needs no
 * code for the mouse. */
#pragma once

#include "ui/draw.h"

typedef struct {
    Rect area;
    const char *key; /* as terminal.h names it */
    int presses;
    const char *needs; /* a key that the view must have, for the target to count; or NULL */
} Target;

void targets_clear(void);
void targets_add(Target target);
/* The last that was added at that cell, or NULL. Lent until the targets change. */
const Target *targets_find(int x, int y);
