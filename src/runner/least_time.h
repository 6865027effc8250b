/* Says how fast a point could possibly be, so that a time which no device reaches is not crowned.
 */
#pragma once

#include "plan/plan.h"

/* Returns the least time in ms that the point's work could take on `devices` of the plan's devices,
 * or 0 if nothing is known of its work. `is_verified` says that its outputs matched a reference. */
double least_time_ms(const Plan *plan, const Point *point, int devices, bool is_verified);
