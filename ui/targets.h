/* What the mouse can hit in the frame on the screen. A click stands for keys, so a view needs
 * little code for the mouse. */
#pragma once

#include "ui/draw.h"

/* Puts the owner's cursor on what was hit. */
typedef void AimFunc(void *owner, size_t row, size_t column);

typedef struct {
    Rect area;
    const char *key; /* as terminal.h names it; or NULL */
    AimFunc *aim;    /* or NULL; with these three: */
    void *owner;
    size_t row, column;
} Target;

void targets_clear(void);
void targets_add(Target target);
/* Aims every target at that cell, and returns the key of the last that has one, or NULL. */
const char *targets_hit(int x, int y);
