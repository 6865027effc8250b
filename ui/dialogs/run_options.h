/* Asks for the options of a run, and starts it. They are kept for the next time. */
#pragma once

#include "ui/app.h"

/* It is a menu, which the view draws. */
void run_options_open(App *app);
void run_options_close(void);
