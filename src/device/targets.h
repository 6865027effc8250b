/* What is known of accelerators without one at hand. */
#pragma once

#include "device/device.h"

/* Of a --target-accelerator. What is not known of it is zero. */
Limits targets_limits(const char *target);
/* Of the CPU: the cores that this process may use, one core's L2, and its architecture. */
Limits targets_host_limits(void);
