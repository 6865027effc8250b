/* Says whether the points that two runs share have changed. */
#pragma once

#include "analysis/compare.h"

/* Fills in the ratio, the interval and the verdict of each of the comparison's pairs. */
void verdicts_decide(Comparison *comparison, double threshold);
