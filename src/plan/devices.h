/* Finds the values of device.max_threads and its like for a mesh. */
#pragma once

#include "device/device.h"
#include "plan/run_config.h"
#include "spec/limits.h"

/* Fills `values`, which has room for LIMIT_COUNT. What is not known is missing. */
void limits_to_values(const Limits *limits, Value *values);

/* As that, from the target of `options`, or else from the device that a run would measure on. No
 * driver is asked unless the spec names a limit. If one that it names is not known, a note is added
 * to `notes`. */
void limits_find(const Spec *spec, const RunConfig *options, Value *values, GPtrArray *notes);
