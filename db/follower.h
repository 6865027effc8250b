/* Reads a run's results into a table, and keeps the table up to date while the run goes on. */
#pragma once

#include "db/history.h"
#include "results/table.h"

typedef struct Follower Follower;

/* Its table starts with the run and no rows. `history` must outlive it. */
Follower *follower_new(History *history, int64_t run, GError **error);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* Always the same table, though an update replaces its `run`. */
Table *follower_table(Follower *follower);
/* Reads the run again, and at most `limit` results that are new or revised. `*more` says whether
 * any are left. No read stays open between calls. */
bool follower_update(Follower *follower, size_t limit, bool *more, GError **error);

/* All of a run, as it is now. */
Table *history_load_table(History *history, int64_t run, GError **error);
