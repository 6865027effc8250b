/* Turns a spec's `kernel` section into the launch of one point, by evaluating its formulas. */
#pragma once

#include "plan/plan.h"
#include "worker/protocol.h"

/* Returns the point that the reference is built and called for. It keeps only the values of `point`
 * that could change the expected outputs, so that the configs of a problem share one run of the
 * reference. */
Point *kernel_launch_reference_point(const Plan *plan, const Point *point);

/* Refuses formulas, files and options that no point could work with. */
bool kernel_launch_check(const Plan *plan, GError **error);

/* Fails if the point's grid, block or shared memory is no valid count, or is over the known limit
 * of every device of the plan. */
bool kernel_launch_is_possible(const Plan *plan, const Point *point, GError **error);

/* Whether the point's arrays, as far as the spec gives their sizes, are slow to check. */
bool kernel_launch_is_large(const Plan *plan, const Point *point);

/* Makes the launch of `point`, and the caller fills in the binaries. If the kernel has a reference,
 * `reference` receives the point to build it for. */
Launch *kernel_launch_make(const Plan *plan, const Point *point, Point **reference, GError **error);
