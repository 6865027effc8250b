/* What the vendors' own tools say of their GPUs. They load the drivers, so that we need not. */
#pragma once

#include "device/device.h"

/* Adds this machine's GPUs of that kind to `devices`, in the tool's order, each with its index as
 * its token. None if the tool is missing, or says nothing that we understand. */
void smi_list(const char *kind, GArray *devices);

/* Fails if a GPU is not in persistence mode, where its clocks fall between executions. */
bool smi_check_persistence(GError **error);
