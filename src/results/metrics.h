/* The metrics that a spec derives from a measurement: the rates of its `flops` and `bytes`, and its
 * own `metrics`. */
#pragma once

#include "results/table.h"
#include "spec/spec.h"

#define METRIC_GFLOPS "GFLOP/s"
#define METRIC_GBPS "GB/s"

/* Adds them to the measured `metrics`, except those whose formula gives no finite number. */
void metrics_derive(GArray *metrics, const Spec *spec, const Point *point, double time_ms);
/* Says why no result of a run has this metric, or returns NULL if one has it or none is ok. */
char *metrics_explain_absence(const MetricFormula *metric, const Spec *spec, const Table *table);
