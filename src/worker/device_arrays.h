/* Copies, fills and compares large arrays on the worker's device, with a kernel of our own. The
 * back end compiles and launches it like any other. */
#pragma once

#include "backends/backend.h"

/* Names the device of all later calls. */
void device_arrays_choose(const Backend *backend, int ordinal);
/* Tells whether the functions below can be used on an array of this back end. The first such array
 * has the kernel compiled. If that fails, as it does without a compiler, the host must serve. */
bool device_arrays_accept(const Backend *backend, const LaunchArg *arg);

bool device_arrays_copy(void *to, void *from, size_t bytes, GError **error);
/* Repeats the bytes of `pattern`. */
bool device_arrays_fill(void *to, uint64_t pattern, size_t bytes, GError **error);

/* An element is suspect unless its bits are equal, or it is within atol + rtol * |want| of a finite
 * `want`. The host then judges the suspects. */
typedef struct {
    void *got, *want;
    void *atols; /* a float for each DTYPE_BLOCK elements; NULL if the bits must be equal */
    Dtype type;
    size_t count;
    float rtol;
} DeviceComparison;

typedef struct {
    uint64_t suspects;
    uint64_t not_finite; /* of those, the ones where either value is not finite */
    double max_error;    /* where both are finite */
} DeviceDifferences;

bool device_arrays_compare(const DeviceComparison *comparison, DeviceDifferences *differences,
                           GError **error);
