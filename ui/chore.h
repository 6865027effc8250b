/* An errand that the user asked for by name, such as an export. It goes on from view to view, and
 * the status line shows it. There is one at a time. */
#pragma once

#include "ui/errand.h"

/* False, with a word on the status line, while another is under way. */
bool chore_can_start(App *app);
/* `label` is such as "Writing best.csv". */
void chore_start(App *app, const char *label, ErrandWork *work, ErrandEnd *end, void *data);
/* NULL if there is none, or if it has been cancelled. */
const char *chore_label(void);
void chore_cancel(void);
