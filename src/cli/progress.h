/* A run's progress on standard error: a bar on a terminal, and else a plain line a result. */
#pragma once

#include "engine/events.h"

Listener progress_listener(bool verbose);
/* Takes the bar off the screen. */
void progress_clear(void);
