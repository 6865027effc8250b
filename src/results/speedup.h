/* A result's speedup is the time of its problem's baseline divided by its own. A final may revise
 * either time, so the history stores only the baseline's own speedup, which is 1. The others are
 * derived whenever a table is loaded. */
#pragma once

#include "results/table.h"
#include "spec/baseline.h"

/* This flag marks the result of a problem's baseline. */
#define FLAG_BASELINE "baseline"

/* A baseline's time is the median of at least this many samples. */
enum { BASELINE_SAMPLES = 5 };

/* Brings every row's speedup up to date, if the table has baselines. */
void speedup_derive(Table *table);
