/* The one writer of a run. It holds the run's lock, which is how others know that it is alive.
 *
 * What is added joins an open transaction, and nobody sees it until recorder_commit. After an
 * error, all since the last commit is rolled back and every later call fails. Recorders that
 * share a History must each commit before another adds. */
#pragma once

#include "db/history.h"
#include "results/record.h"

typedef struct Recorder Recorder;

/* Stores `run` as running, with its tags and `spec_files` (of SpecFile; may be NULL), and sets
 * its id. That too waits for the first commit. `history` must outlive the recorder. */
Recorder *recorder_new(History *history, Run *run, const GPtrArray *spec_files, GError **error);
/* Takes over a run that is not live, and commits it as running again. */
Recorder *recorder_reopen(History *history, int64_t run, GError **error);
/* Rolls back what was not committed, and lets go of the lock. */
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* The id for results and attempts to name it by, or 0 on an error. */
int64_t recorder_add_build(Recorder *recorder, const Build *build, GError **error);
bool recorder_add_attempt(Recorder *recorder, PointRef point, int64_t build_id,
                          const Attempt *attempt, GError **error);
/* Adds the result, or revises the one with the same `ref` and `part`. */
bool recorder_put_result(Recorder *recorder, const Result *result, GError **error);

/* Revises the place and the stage of the result that is `row` of the run's table. */
bool recorder_move_result(Recorder *recorder, size_t row, int64_t position, Stage stage,
                          GError **error);

/* What a search is told of a point; NAN for a failure. The first word of a point stands. */
bool recorder_add_proposal(Recorder *recorder, uint64_t point_key, int64_t position, double cost,
                           GError **error);
/* A file that the results depend on. */
bool recorder_add_input(Recorder *recorder, const char *path, const char *digest, GError **error);
bool recorder_set_fact(Recorder *recorder, const char *name, const char *text, GError **error);
/* `workers` holds Worker. A state that is not live also ends the run, and clears its workers and
 * its request. */
bool recorder_set_progress(Recorder *recorder, RunState state, const Progress *progress,
                           const GPtrArray *workers, GError **error);

bool recorder_commit(Recorder *recorder, GError **error);

/* What history_request last asked for. */
Request recorder_request(Recorder *recorder);
