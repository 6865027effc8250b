/* The `baseline` key: the config that the others of each problem are held against. */
#pragma once

#include "spec/space.h"

/* The baseline's time divided by a result's. See results/speedup.h. */
#define METRIC_SPEEDUP "speedup"

static inline bool baseline_is_given(const Spec *spec)
{
    return spec->space->baseline.params != NULL;
}

/* Refuses an objective or a metric that would need the speedup while a config is measured. */
bool baseline_check_metrics(const Spec *spec, GError **error);
