/* The two bars around a view: the tabs at the top, and the status line above the footer. */
#pragma once

#include "ui/app.h"

/* Returns the view of a tab, counting from 0, or NULL after the last. */
const View *tabs_view(int index);

/* These are the key actions for a view's digit, and for tab or backtab. */
void tabs_choose(App *app, const char *key);
void tabs_cycle(App *app, const char *key);

void tabs_draw(const App *app, Rect line);
/* Closes every view. */
void tabs_close(void);

/* Draws the filter or the prompt, any message or question, and the work in progress. It removes the
 * rows that it needs from the bottom of `area`. */
void status_draw(const App *app, Rect *area);
