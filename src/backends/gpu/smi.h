/* Asks nvidia-smi, amd-smi and rocm-smi about the GPUs. They load the drivers, so the engine need
 * not. */
#pragma once

#include "device/device.h"

/* These two are `list_with_tool` of a DeviceKind. */
void smi_list_nvidia(GArray *devices);
void smi_list_amd(GArray *devices);

/* This is `list_hazards` of a DeviceKind. */
void smi_list_nvidia_hazards(const char *identity, bool all, GPtrArray *sentences);
