/* Decides how long a race waits for a new config before it is known to have lost. */
#pragma once

#include "engine/trial.h"

/* Returns the ms after which a launch of `trial` is far behind `leader`, or 0 if no time would show
 * that. A runner may wait longer, where giving up has a cost of its own. */
double cutoff_ms(const Trial *trial, const Trial *leader);
