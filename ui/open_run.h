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

    Ranking *ranking; /* NULL until open_run_set_ranking */
    uint64_t ranked_revision;
    char *ranked_by;
    GPtrArray *retired; /* earlier rankings, which those who hold it may still be reading */
} OpenRun;

/* With its first results. */
OpenRun *open_run_new(History *history, int64_t run, GError **error);
/* A file that import reads. `id` is negative, and tells it from other files and from runs. */
OpenRun *open_run_new_file(const char *path, int64_t id, GError **error);
OpenRun *open_run_ref(OpenRun *open_run);
void open_run_unref(void *open_run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenRun, open_run_unref)

/* For an errand: until the release, the table and its rankings stay, and stay as they are. */
OpenRun *open_run_hold(OpenRun *open_run);
void open_run_release(void *open_run);

/* Reads one slice of what has changed. It must not be held. */
bool open_run_read(OpenRun *open_run, GError **error);

/* Its ranking, if that is of the table as it is now and was made with `options`; else NULL. */
const Ranking *open_run_ranking(const OpenRun *open_run, const RankOptions *options);
/* Takes a ranking of the table as it is now. */
void open_run_set_ranking(OpenRun *open_run, Ranking *ranking, const RankOptions *options);

/* Lent until the next open_run_read. */
static inline const Run *open_run_run(const OpenRun *open_run)
{
    return open_run->table->run;
}

static inline bool open_run_is_live(const OpenRun *open_run)
{
    return open_run && run_state_is_live(open_run_run(open_run)->state);
}
