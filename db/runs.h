/* Deleting runs, and what the history still needs of the build cache. */
#pragma once

#include "db/history.h"

/* Deletes all of `runs`, or none if one is live or unknown. It needs HISTORY_WRITE. */
bool history_delete_runs(History *history, const int64_t *runs, size_t count, GError **error);

/* The paths of the binaries that a run has built or taken from the cache. */
GStrv history_get_binaries(History *history, int64_t run, GError **error);
