/* Deletes runs, and tells which binaries in the build cache a run still needs. */
#pragma once

#include "db/history.h"

/* Deletes all of `runs`, or none if one is live or unknown. It needs HISTORY_WRITE. */
bool history_delete_runs(History *history, const int64_t *runs, size_t count, GError **error);

/* Returns the paths of the binaries that a run has built or has taken from the cache. */
GStrv history_get_binaries(History *history, int64_t run, GError **error);
