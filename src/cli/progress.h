/* Shows a run's progress on standard error: as a bar on a terminal, and otherwise as a line for
 * each result. */
#pragma once

#include "engine/events.h"

Listener progress_listener(bool verbose);
/* Takes the bar off the screen, if it is there. */
void progress_clear(void);
