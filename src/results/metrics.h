/* The metrics that a spec derives from a measurement: the rates of its `flops` and `bytes`, and its
 * own `metrics`. */
#pragma once

#include "results/table.h"
#include "spec/spec.h"

#define METRIC_GFLOPS "GFLOP/s"
#define METRIC_GBPS "GB/s"

/* Adds them to the measured `metrics`, except those whose formula gives no finite number. */
void metrics_derive(GArray *metrics, const Spec *spec, const Point *point, double time_ms);
/* Evaluates an expression as a spec's metric is. Returns NAN if it gives no number, or is NULL. */
double metrics_evaluate(const Expr *expr, const Spec *spec, const Point *point, double time_ms,
                        const GArray *metrics);
/* Says why the expression gives no number on any result, or returns NULL if it gives one on some,
 * or none is ok. */
char *metrics_explain_absence(const Expr *expr, const Spec *spec, const Table *table);
