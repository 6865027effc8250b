/* Reads a spec in a named task, since that may ask a device or read a pool. The result then takes
 * the place of the app's open spec. */
#pragma once

#include "ui/app.h"

/* Opens the spec, and shows it in Mesh. */
void spec_reading_open(App *app, const char *path);
/* Reads the open spec again. If it now has an error, Mesh shows that. */
void spec_reading_repeat(App *app);
/* Adds NAME:VALUES to the open spec, as --param does. After an error, nothing is added. */
void spec_reading_add_values(App *app, const char *values);
/* Takes back the values that were added last. */
void spec_reading_undo_values(App *app, const char *key);
bool spec_reading_can_undo(const App *app);

/* Returns false, with a message on the status line, while a spec is being read. */
bool spec_reading_is_done(App *app);
