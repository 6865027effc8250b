/* Finds the earlier runs that serve as a reference for a run or a spec. */
#pragma once

#include "db/runs.h"

/* Returns the last run before `id` that has its name, or else the one just before it. Returns 0 if
 * there is none, and also sets `error` if the history cannot be read. */
int64_t run_lookup_previous(History *history, int64_t id, GError **error);
/* Returns the seconds that each point took in the last finished run of that name, or 0. */
double run_lookup_pace(History *history, const char *name);
