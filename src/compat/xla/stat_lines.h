/* OpenXLA's benchmarks print stat lines, such as "Device Time: 12.3 us". The reader of those lines
 * and OpenXLA's results.json share the names and rules that are here. */
#pragma once

#include "results/record.h"

/* A result's error begins with one of these if its profile was not turned into stat lines. */
#define XLA_NO_PROFILE "it wrote no profile"
#define XLA_STATS_FAILED "the stats command failed with code "

/* Turns a label such as "Device Time" into a key such as DEVICE_TIME. */
char *xla_key(const char *label, size_t length);
/* Picks the time that stands for the whole benchmark from a GArray of Metric. That is the device's
 * or the CPU's time, or else the first time above zero. Returns NAN if there is none. */
double xla_main_time(const GArray *metrics);
