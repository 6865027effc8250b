/* A run that is open in the UI. It reads the run's results in batches, keeps them up to date, and
 * caches their ranking. */
#pragma once

#include "analysis/rank.h"
#include "db/results.h"

typedef struct {
    TableLoader *loader; /* NULL for a file, in which case `table` is owned here */
    const char *path;    /* the path of that file, borrowed */
    Table *table;
    bool loading;    /* results are waiting to be read */
    bool needs_read; /* the history has changed since the last read */
    int holds;

    Ranking *ranking; /* NULL until open_run_set_ranking */
    uint64_t ranked_revision;
    char *ranked_by;
    GPtrArray *retired; /* earlier rankings, which a holder may still be reading */
} OpenRun;

/* Opens a run of the history, and reads its first batch of results. */
OpenRun *open_run_new(History *history, int64_t run, GError **error);
/* Opens any file that `kbench import` reads. `id` is negative, and distinguishes it from other
 * files and from runs. */
OpenRun *open_run_new_file(const char *path, int64_t id, GError **error);
OpenRun *open_run_ref(OpenRun *open_run);
void open_run_unref(void *open_run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenRun, open_run_unref)

/* Holds the run for a background task. Until the release, its table and rankings are neither
 * changed nor freed. */
OpenRun *open_run_hold(OpenRun *open_run);
void open_run_release(void *open_run);

/* Reads one batch of what has changed. The run must not be held. */
bool open_run_read(OpenRun *open_run, GError **error);

/* Returns the cached ranking if it is of the current table and was made with `options`, or else
 * NULL. */
const Ranking *open_run_ranking(const OpenRun *open_run, const RankOptions *options);
/* Caches a ranking of the current table, and takes ownership of it. */
void open_run_set_ranking(OpenRun *open_run, Ranking *ranking, const RankOptions *options);

/* Returns the run's record, which is valid until the next open_run_read. */
static inline const Run *open_run_record(const OpenRun *open_run)
{
    return open_run->table->run;
}

static inline bool open_run_is_live(const OpenRun *open_run)
{
    return open_run && run_state_is_live(open_run_record(open_run)->state);
}
