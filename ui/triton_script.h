/* Runs `kbench triton` in the background, with its output in a file, while its runs are watched. */
#pragma once

#include "ui/app.h"

/* `args` follow the word `triton`. It waits for the script's first run. If the script ends without
 * one, this prints its output and returns false, with its exit status and no error. */
bool triton_script_start(App *app, const char *const *args, int *status, GError **error);
/* Says on the status line when the script has ended, and then returns true. */
bool triton_script_poll(App *app);
/* Once the terminal is restored, this prints the script's output, or says that it goes on. */
void triton_script_leave(void);
