/* Leaving the program. */
#pragma once

#include "ui/app.h"

/* For key tables. It leaves at once, unless a chore or a run is going. */
void quitting_ask(App *app, const char *key);
