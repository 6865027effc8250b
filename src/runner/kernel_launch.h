/* The point that a kernel's reference is built and called for. */
#pragma once

#include "plan/plan.h"
#include "worker/protocol.h"

/* It keeps only as much of `point` as could change the right answer, so that the configs of a
 * problem share one run of the reference. */
Point *reference_point(const Plan *plan, const Point *point);

/* Works out a kernel's formulas for one point. */

/* Refuses formulas, files and options that no point could work with. */
bool kernel_launch_check(const Plan *plan, GError **error);

/* The launch of `point`, with its reference, if it has one, but for the two binaries. The point to
 * build that reference for is then in `reference`. */
Launch *kernel_launch_make(const Plan *plan, const Point *point, Point **reference, GError **error);
