/* The list of views, and the line at the top that shows it. */
#pragma once

#include "ui/app.h"

/* For key tables: a view's digit; tab or backtab. */
void tabs_choose(App *app, const char *key);
void tabs_cycle(App *app, const char *key);

void tabs_draw(const App *app, Rect line);
/* Closes every view. */
void tabs_close(void);

/* The line above the footer: the filter or a prompt, messages, questions and slow work. */

/* Takes the rows that it needs off the bottom of `area`. */
void status_draw(const App *app, Rect *area);
