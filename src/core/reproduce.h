/* Says whether a stored run can be measured here again as what it was, and sets a plan up to do so.
 *
 * Its sources and scripts are kept, so they may have changed. Its libraries, its data, its
 * environment and its software are known only by their digests, so they must be as they were. The
 * exceptions are a variable that it did not have, since that can be removed, and the compiler's. */
#pragma once

#include "db/history.h"
#include "plan/plan.h"

/* `plan` is a new plan of the run's spec, with `kept_builds`. Its executions then read the run's
 * own scripts. If the run cannot be reproduced, `error` says why. The plan's device must have the
 * run's model and driver, unless `on_any_device`. */
bool reproduce_run(History *history, const Run *run, const Plan *plan, bool on_any_device,
                   GError **error);
