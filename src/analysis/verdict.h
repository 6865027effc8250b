/* Says whether the points that two runs share have changed, each by itself and all together. */
#pragma once

#include "analysis/compare.h"

/* Fills in the ratio, the interval and the verdict of each of the comparison's pairs, and of the
 * whole. */
void verdict_decide_all(Comparison *comparison);
