/* The percentiles and the mean of a result's time, and of each of its rates. */
#pragma once

#include "results/table.h"

enum { SUMMARY_COUNT = 5 };

/* "p50", "p90", "p95", "p99", "avg" */
extern const char *const summary_labels[SUMMARY_COUNT];

typedef struct {
    double values[SUMMARY_COUNT];
} Summary;

/* Of a metric that is work over time, or with -1 of the time in ms. False for any other metric, and
 * for a row that is not ok or has no samples. */
bool summary_of(const Table *table, size_t row, int metric, Summary *summary);
/* What begins the keys of that summary: time_ms, gflops_per_sec. */
const char *summary_name(const Table *table, int metric);
