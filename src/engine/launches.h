/* Works out a kernel's formulas for one point. */
#pragma once

#include "device/protocol.h"
#include "engine/plan.h"

/* Refuses formulas, files and options that no point could work with. */
bool launches_check(const Plan *plan, GError **error);

/* The launch of `point`, with its reference, if it has one, but for the two binaries. The point to
 * build that reference for is then in `reference`. */
Launch *launches_make(const Plan *plan, const Point *point, Point **reference, GError **error);
