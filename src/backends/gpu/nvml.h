/* Reads the clock, temperature, energy and throttling of an NVIDIA GPU. */
#pragma once

#include "backends/backend.h"

/* Chooses the GPU that nvml_sense reads, if NVML is there and knows it. `bus` may be NULL. */
void nvml_open(const char *uuid, const char *bus);
bool nvml_sense(Sensors *sensors);
EnergyReading nvml_read_energy(void);
