/* The main loop: it follows the history, draws the screen and waits for keys. */
#pragma once

#include "ui/app.h"

/* Answers keys until the user leaves. Returns the exit status. */
int event_loop_run(App *app);
