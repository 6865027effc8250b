/* The palette finds any action by name. Its entries come from the key tables: every key that has a
 * line of help is listed, whichever view it belongs to. */
#pragma once

#include "ui/app.h"

/* `common_keys` is a NULL-terminated list of the tables that work in every view. */
void palette_open(App *app, const Key *const *common_keys);
/* Returns the palette's own keys while it is open, and otherwise NULL. */
const Key *palette_keys(const App *app);
/* Draws the list over the lower part of `area`, if the palette is open. */
void palette_draw(const App *app, Rect area);

/* An action of another view waits until that view has been drawn. This does it once that is so, and
 * returns whether it did. */
bool palette_act_if_due(App *app);
/* Forgets an action that is waiting. */
void palette_cancel_action(void);
void palette_close(void);
