/* Lists the specs in the working folder, so that the user can choose one while none is open. */
#pragma once

#include "ui/app.h"

/* Lists the folder again. */
void spec_chooser_load(void);
/* Reads one of the files. Returns false if all have been read. */
bool spec_chooser_work(App *app);
/* `reason` says why there is nothing else to show. */
void spec_chooser_draw(Rect area, const char *reason);
void spec_chooser_move(Motion motion);
void spec_chooser_close(void);

/* These are the condition and the action of the key that opens a spec. */
bool spec_chooser_has_choice(const App *app);
void spec_chooser_open_choice(App *app, const char *key);
