/* Measures a few of a run's points again, as a new run. */
#pragma once

#include "base/point.h"
#include "core/detach.h"
#include "db/history.h"

/* Starts it detached, in the run's folder and with its options, from its specs and sources as
 * they are now. `points` is of Point, and not empty. */
bool again_launch(DetachedEngine *launch, History *history, const Run *run, const GPtrArray *points,
                  GError **error);
/* For a shell in the run's folder: the command that tries one of its points again. May be NULL. */
char *again_show(const Run *run, const Point *point);
