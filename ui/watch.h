/* A run that is open: its results, read in slices and kept up to date, and their ranking. */
#pragma once

#include "analysis/rank.h"
#include "db/results.h"

typedef struct {
    Follower *follower; /* NULL for a file, whose table the watch owns */
    const char *path;   /* of that file; lent */
    Table *table;
    bool loading; /* results are waiting to be read */
    bool behind;  /* the history has changed since it was read */
    int holds;

    Ranking *ranking; /* NULL until watch_set_ranking */
    uint64_t ranked_revision;
    char *ranked_by;
    GPtrArray *retired; /* earlier rankings, which those who hold it may still be reading */
} Watch;

/* With its first results. */
Watch *watch_new(History *history, int64_t run, GError **error);
/* A file that import reads. `id` is negative, and tells it from other files and from runs. */
Watch *watch_new_file(const char *path, int64_t id, GError **error);
Watch *watch_ref(Watch *watch);
void watch_unref(void *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_unref)

/* For an errand: until the release, the table and its rankings stay, and stay as they are. */
Watch *watch_hold(Watch *watch);
void watch_release(void *watch);

/* Reads one slice of what has changed. It must not be held. */
bool watch_read(Watch *watch, GError **error);

/* Its ranking, if that is of the table as it is now and was made with `options`; else NULL. */
const Ranking *watch_ranking(const Watch *watch, const RankOptions *options);
/* Takes a ranking of the table as it is now. */
void watch_set_ranking(Watch *watch, Ranking *ranking, const RankOptions *options);

/* Lent until the next watch_read. */
static inline const Run *watch_run(const Watch *watch)
{
    return watch->table->run;
}

static inline bool watch_is_live(const Watch *watch)
{
    return watch && run_state_is_live(watch_run(watch)->state);
}
