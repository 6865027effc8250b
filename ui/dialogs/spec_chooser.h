/* Lists the specs in the working folder, so that the user can choose one while none is open. */
#pragma once

#include "ui/app.h"

/* Lists the specs whose file or name holds every word of the filter. */
void spec_chooser_load(const char *filter);
/* Starts to read the next file, unless one is being read. Returns whether it started. */
bool spec_chooser_work(App *app);
/* `reason` says why there is nothing else to show. */
void spec_chooser_draw(Rect area, const char *reason);
void spec_chooser_move(Motion motion);
void spec_chooser_close(void);

/* These are the condition and the action of the key that opens a spec. */
bool spec_chooser_has_choice(const App *app);
void spec_chooser_open_choice(App *app, const char *key);
