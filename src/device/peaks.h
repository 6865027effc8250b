/* The peak rates that `kbench doctor` has measured, which rooflines use. They are kept by model, in
 * $XDG_DATA_HOME/kbench/peaks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Zero means that it has not been measured. */
typedef struct {
    double gbps;   /* of reading main memory */
    double gflops; /* of f32 multiply-adds on all cores, without tensor cores */
} DevicePeaks;

/* `model` is a Device's, or a run's FACT_DEVICE. It may be NULL. */
DevicePeaks device_peaks_find(const char *model);
bool device_peaks_store(const char *model, DevicePeaks peaks, GError **error);
