/* Sets results against the peak rates of their device. A result takes part if it has the metrics
 * GFLOP/s and GB/s, which a spec's `flops` and `bytes` give. */
#pragma once

#include "analysis/scatter.h"

/* Returns the peaks that `kbench doctor` has measured for the run's device, or zeros. */
DevicePeaks roofline_peaks(const Run *run);
/* Returns the GFLOP/s that the peaks allow at so many operations a byte, or NAN without both. */
double roofline_limit(DevicePeaks peaks, double intensity);

/* Places the results by their operations a byte and their GFLOP/s. */
Scatter *roofline_new(const Standings *standings, DevicePeaks peaks, GError **error);
/* Returns "27.7 of 31.0 GFLOP/s, compute-bound", or as much of that as is known, or NULL. */
char *roofline_describe(const Table *table, size_t row, DevicePeaks peaks);
