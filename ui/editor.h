/* Hands the terminal to the user's editor. */
#pragma once

#include "ui/app.h"

/* `line` is in the first file, or is 0. A failure shows on the status line. */
void editor_open(App *app, const char *const *paths, int line);
/* Is the action of the key that opens the kernel, or the place of the error that is on show. */
void editor_edit_kernel(App *app, const char *key);
