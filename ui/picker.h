/* The pane of the Mesh view that shows each parameter's values, with a box before each, and what
 * each rule removes. */
#pragma once

#include "ui/draw.h"
#include "ui/scroll.h"
#include "ui/survey.h"

typedef struct {
    Scroll scroll; /* over the parameters that have values, the problem's first; then the rules */
    int value;     /* under the cursor */
} Picker;

typedef enum { PICK_TOGGLE, PICK_ONLY, PICK_ALL } Pick;

void picker_move(Picker *picker, const Survey *survey, Motion motion);
/* The parameter under the cursor, or -1 if it is on a rule. */
int picker_param(const Picker *picker, const Survey *survey);
/* The survey's terms after that change at the cursor. */
GStrv picker_pick(const Picker *picker, const Survey *survey, Pick pick, GError **error);

/* The room that it would like. */
Rect picker_size(const Survey *survey);
void picker_draw(Picker *picker, const Survey *survey, Rect area, bool active);
