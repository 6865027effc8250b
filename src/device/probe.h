/* Lists a driver's devices from a child process, so that a driver that crashes cannot end a run. */
#pragma once

#include "device/device.h"

/* This first argument, and then a back end's name, make either program that child. */
#define PROBE_ARGUMENT "--serve-as-probe"

/* Adds the devices that the child prints. It fails if there are none. */
bool probe_list(const DeviceKind *kind, GArray *devices, GError **error);
/* The child calls this for each device. */
void probe_print_device(const Device *device);
