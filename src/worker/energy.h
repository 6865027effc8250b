/* Measures the energy of one launch with a counter that steps only a few times a second. */
#pragma once

#include "worker/timing.h"

/* Launches the kernel for a second or more, on its own output. `*joules` becomes NAN if the device
 * has no counter. */
bool energy_measure(const Timing *timing, double *joules, GError **error);
