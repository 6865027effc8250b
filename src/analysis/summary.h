/* The percentiles and the mean of a result's time, and of each of its rates. */
#pragma once

#include "results/table.h"

enum { SUMMARY_COUNT = 5 };

/* The labels are "p50", "p90", "p95", "p99" and "avg". */
extern const char *const summary_labels[SUMMARY_COUNT];

typedef struct {
    double values[SUMMARY_COUNT];
} Summary;

/* Summarises a metric that is a rate, or the time in ms if `metric` is -1. Returns false for any
 * other metric, and for a row that is not ok or has no samples. */
bool summary_of(const Table *table, size_t row, int metric, Summary *summary);
/* Returns the prefix of that summary's keys, such as time_ms or gflops_per_sec. */
const char *summary_name(const Table *table, int metric);
