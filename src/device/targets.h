/* What is known of accelerators without one at hand. */
#pragma once

#include "device/device.h"

/* Of a --target-accelerator. What is not known of it is zero. */
Limits targets_limits(const char *target);
