/* Asks nvidia-smi and rocm-smi about the GPUs. They load the drivers, so the engine need not. */
#pragma once

#include "device/device.h"

/* These two are `list_with_tool` of a DeviceKind. */
void smi_list_nvidia(GArray *devices);
void smi_list_amd(GArray *devices);

/* Fails if an NVIDIA GPU is not in persistence mode, since its clocks then fall between runs. */
bool smi_check_persistence(GError **error);
