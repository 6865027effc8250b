/* The specs in the working folder, to choose from while none is open. */
#pragma once

#include "ui/app.h"

/* Lists the folder anew. */
void shelf_load(void);
/* Reads one file; false if all have been read. */
bool shelf_work(App *app);
/* `reason` says why there is nothing else to show. */
void shelf_draw(Rect area, const char *reason);
void shelf_move(Motion motion);
void shelf_close(void);

/* For key tables. */
bool shelf_has_choice(const App *app);
void shelf_open_choice(App *app, const char *key);
