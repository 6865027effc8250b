#pragma once

#include "ui/app.h"

/* It has no tab, and is shown only while the sources are watched. */
extern const View watch_view;

/* Is the action of the key that shows the view, and starts watching if need be. */
void watch_view_enter(App *app, const char *key);
/* Goes back to the view before it, if it is shown. */
void watch_view_leave(App *app);
