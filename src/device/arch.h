/* What is known of devices without asking a driver. */
#pragma once

#include "device/device.h"

/* Of a --target-accelerator. What is not known of it is zero. */
Limits arch_limits(const char *target);
/* Of the CPU: the cores that this process may use, one core's L2, and its architecture. */
Limits arch_host_limits(void);
/* The bytes of the first core's cache at that index of Linux's list; 0 if there is none. */
double arch_host_cache(int index);
