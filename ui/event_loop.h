/* The main loop, which follows the history, draws the screen and waits for input. */
#pragma once

#include "ui/app.h"

/* Handles input until the user quits. Returns the exit status. */
int event_loop_run(App *app);
