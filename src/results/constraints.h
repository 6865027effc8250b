/* Tests a measurement against the constraints that a spec's objective is `subject_to`. */
#pragma once

#include "results/record.h"
#include "spec/spec.h"

/* Returns 0 if every constraint holds. If any is broken, the result is positive, and grows with the
 * distance from the limit. Otherwise it is NAN, because one of them lacks a metric. `metrics` has
 * the derived ones too. */
double constraints_violation(const Spec *spec, const Point *point, double time_ms,
                             const GArray *metrics);
