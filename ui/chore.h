/* An errand that the user asked for by name, such as an export. It goes on from view to view, and
 * the status line shows it. */
#pragma once

#include "ui/errand.h"

/* False, with a word on the status line, while another does the same `work`. */
bool chore_can_start(App *app, ErrandWork *work);
/* `label` is such as "Writing best.csv". To its `end`, it counts as cancelled only if the user did
 * that; the work is also cut short when the program ends. */
void chore_start(App *app, const char *label, ErrandWork *work, ErrandEnd *end, void *data);

/* Both are of the newest that has not been cancelled. The label is NULL if there is none. */
const char *chore_label(void);
void chore_cancel(void);
