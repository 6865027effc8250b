/* Interprets a --target-accelerator, such as nvidia:sm_90, without asking a driver. */
#pragma once

#include "device/device.h"

/* Returns NULL if `target` is NULL or no back end recognises it. */
const DeviceKind *target_kind(const char *target);
/* Returns the architecture as compilers name it: sm_90, gfx942. It lives as long as `target`. */
const char *target_arch(const char *target);
/* The limits that are not known of the target are zero. */
Limits target_limits(const char *target);
