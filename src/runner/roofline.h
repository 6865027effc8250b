/* Gives `good_enough` the peak rates that `kbench doctor` has measured. */
#pragma once

#include "plan/plan.h"

/* Returns the cost that `good_enough` asks of the point's problem, or 0 if it asks for none. */
double roofline_good_enough(const Plan *plan, const Point *point);
