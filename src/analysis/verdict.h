/* Says whether the points that two runs share have changed. */
#pragma once

#include "analysis/compare.h"

/* Fills in the ratio, the confidence interval and the verdict of each of the comparison's pairs. */
void verdict_decide_all(Comparison *comparison, double threshold);
