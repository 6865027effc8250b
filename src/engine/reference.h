/* The point that a kernel's reference is built and called for. */
#pragma once

#include "engine/plan.h"

/* It keeps only as much of `point` as could change the right answer, so that the configs of a
 * problem share one run of the reference. */
Point *reference_point(const Plan *plan, const Point *point);
