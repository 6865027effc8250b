/* The specs in the working folder, to choose from while none is open. */
#pragma once

#include "ui/app.h"

/* Lists the folder anew. */
void spec_chooser_load(void);
/* Reads one file; false if all have been read. */
bool spec_chooser_work(App *app);
/* `reason` says why there is nothing else to show. */
void spec_chooser_draw(Rect area, const char *reason);
void spec_chooser_move(Motion motion);
void spec_chooser_close(void);

/* For key tables. */
bool spec_chooser_has_choice(const App *app);
void spec_chooser_open_choice(App *app, const char *key);
