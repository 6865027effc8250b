/* The only writer of a run. It holds the run's lock, which tells others that the run is alive.
 *
 * Whatever is added joins an open transaction, and nobody sees it until writer_commit. After an
 * error, everything since the last commit is rolled back, and every later call fails. If writers
 * share a History, each must commit before another adds anything. */
#pragma once

#include "db/history.h"
#include "results/costs.h"
#include "results/record.h"

typedef struct Writer Writer;

/* Stores `run` as running, with its tags and `spec_files` (of SpecFile; may be NULL), and sets
 * its id. A tag that another run has moves only with the first result that is not a failure. Nobody
 * sees the run until the first commit. `history` must outlive the writer. */
Writer *writer_new(History *history, Run *run, const GPtrArray *spec_files, GError **error);
/* Takes over a run that is not live, and leaves its state as it is. */
Writer *writer_attach(History *history, int64_t run, GError **error);
/* Does the same, and commits it as running again. */
Writer *writer_reopen(History *history, int64_t run, GError **error);
/* Replaces the run's copy of its specs, which are of SpecFile. */
bool writer_replace_spec_files(Writer *writer, const GPtrArray *files, GError **error);
/* Rolls back what was not committed, and releases the lock. */
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/* Returns the id by which results and attempts refer to the build, or 0 on an error. */
int64_t writer_add_build(Writer *writer, const Build *build, GError **error);
bool writer_add_attempt(Writer *writer, PointRef point, int64_t build_id, const Attempt *attempt,
                        GError **error);
/* Adds the result, or revises the one with the same `ref` and `part`. */
bool writer_put_result(Writer *writer, const Result *result, GError **error);

/* Revises the position of the result that is `row` of the run's table. */
bool writer_move_result(Writer *writer, size_t row, int64_t position, GError **error);

/* Records the cost that a search was told for a point, which is NAN for a failure. Only the first
 * cost of a point is kept. */
bool writer_add_proposal(Writer *writer, uint64_t point_key, int64_t position, const Costs *costs,
                         GError **error);
bool writer_set_fact(Writer *writer, const char *name, const char *text, GError **error);
bool writer_remove_fact(Writer *writer, const char *name, GError **error);
/* `workers` holds Worker. A state that is not live also ends the run, and clears its workers and
 * its request. */
bool writer_set_progress(Writer *writer, RunState state, const Progress *progress,
                         const GPtrArray *workers, GError **error);

bool writer_commit(Writer *writer, GError **error);

/* Returns what history_request last asked for. */
Request writer_request(Writer *writer);
