/* The run options dialog asks for the options of a run, and starts it. It remembers them for the
 * next time. */
#pragma once

#include "ui/app.h"

/* Opens the dialog, which is a menu that the view draws. */
void run_options_open(App *app);
void run_options_close(void);
