/* A run that is open: its results, read in slices and kept up to date, and their ranking. */
#pragma once

#include "analysis/rank.h"
#include "db/follower.h"

typedef struct {
    Follower *follower; /* NULL for a file, whose table the watch owns */
    const char *path;   /* of that file; lent */
    Table *table;
    Ranking *ranking; /* NULL until watch_rank */
    uint64_t ranked_revision;
    bool loading; /* results are waiting to be read */
} Watch;

/* With its first results. */
Watch *watch_new(History *history, int64_t run, GError **error);
/* A file that import reads. `id` is negative, and tells it from other files and from runs. */
Watch *watch_new_file(const char *path, int64_t id, GError **error);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Reads one slice of what has changed. */
bool watch_read(Watch *watch, GError **error);
/* Replaces the ranking if the table has changed, or if `options_changed`. Options that do not fit
 * the run are an error, and the run is then ranked in its own way. */
bool watch_rank(Watch *watch, const RankOptions *options, bool options_changed, GError **error);

/* Lent until the next watch_read. */
static inline const Run *watch_run(const Watch *watch)
{
    return watch->table->run;
}

static inline bool watch_is_live(const Watch *watch)
{
    return watch && run_state_is_live(watch_run(watch)->state);
}
