/* What OpenXLA's stat lines, as they are measured, share with its results.json. */
#pragma once

#include "results/record.h"

/* How the error of a result begins when its profile was not turned into stat lines. */
#define XLA_NO_PROFILE "it wrote no profile"
#define XLA_STATS_FAILED "the stats command failed with code "

/* "Device Time" is DEVICE_TIME. */
char *xla_key(const char *label, size_t length);
/* Of a GArray of Metric, the time that stands for the whole: the device's or the CPU's, or else the
 * first that is above zero. NAN if there is none. */
double xla_main_time(const GArray *metrics);
