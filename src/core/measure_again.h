/* Measures a few of a run's points again, as a new run. */
#pragma once

#include "base/point.h"
#include "core/detach.h"
#include "db/history.h"

/* Starts a detached engine with the run's options, but with its specs and sources as they are now.
 * `points` is of Point, and is not empty. */
bool measure_again_start(DetachedEngine *engine, History *history, const Run *run,
                         const GPtrArray *points, GError **error);
/* Returns the command that tries one point again from a shell in the run's folder, or NULL if the
 * run was not made from a spec. */
char *measure_again_command(const History *history, const Run *run, const Point *point);

/* Returns the terms of a filter that keeps these points of a mesh, and no others. */
GStrv measure_again_filters(const GPtrArray *points);
