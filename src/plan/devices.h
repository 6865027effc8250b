/* Finds the devices that a run measures on, and the values of device.max_threads and its like. */
#pragma once

#include "device/device.h"
#include "plan/run_config.h"
#include "spec/limits.h"

/* Returns an array of Device, with one for each slot. `source` is the spec's file, or NULL.
 * `confines` tells whether each benchmark is to see only its own slot's devices. Otherwise it sees
 * every GPU, as a benchmark that spans several expects. */
GArray *devices_choose(const Spec *spec, const RunConfig *config, const char *source,
                       bool *confines, GError **error);

/* Fills `values`, which has room for LIMIT_COUNT. A limit that is not known is a missing value. */
void limits_to_values(const Limits *limits, Value *values);

/* Fills `values` from the run's target, or else from the device that the run would measure on. It
 * asks no driver unless the spec reads a limit, and adds a note for each that is not known. */
void limits_find(const Spec *spec, const RunConfig *config, Value *values, GPtrArray *notes);

/* Returns the architecture of the GPU that a CUDA program will run on. It is NULL for any other
 * program, where a target is named, and where there is no such GPU. */
const char *devices_find_program_arch(const Spec *spec, const RunConfig *config);
