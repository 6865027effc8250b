/* Decodes the rows of the table `results`. */
#pragma once

#include "db/encode.h"
#include "db/history.h"
#include "db/sql.h"
#include "results/record.h"
#include "results/table.h"

/* A query for row_read selects these columns first, and may add its own after them. */
#define ROW_COLUMNS "seq, point, samples, metrics" SQL_FIELD_NAMES
#define ROW_FIELD_COLUMN(name, c_type, type) ROW_FIELD_##name,
enum {
    ROW_SEQ,
    ROW_POINT,
    ROW_SAMPLES,
    ROW_METRICS,
    RESULT_FIELDS(ROW_FIELD_COLUMN) ROW_COLUMN_COUNT
};

typedef struct {
    int64_t run;
    GPtrArray *metric_names; /* id 1 is at index 0 */
    /* Of the row that was read last: */
    GArray *samples, *metrics;
    GArray *ids; /* of guint32: its point's bindings, from 1. It may be longer than the point */
    int id_count;
    guint32 highest_id;
} RowReader;

RowReader *row_reader_new(int64_t run);
void row_reader_free(RowReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowReader, row_reader_free)

/* Sets what those columns hold but for the point, lent until the next row. False, with the error
 * in `sql`, if the row is damaged. */
bool row_read(RowReader *reader, Sql *sql, sqlite3_stmt *row, Result *result);
/* Likewise, if the row's point needs more than the `known` bindings. */
bool row_check_ids(const RowReader *reader, Sql *sql, guint32 known);

/* Reads a run's results into a table, and keeps the table up to date while the run goes on. */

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

/* What became of one point from run to run. */

typedef struct {
    int64_t run;
    Status status;
    double time_ms; /* NAN unless it is ok */
} TrendStep;

/* Of TrendStep, oldest first: the result at `row` of `run`, and the same point in those runs of
 * that name, among the last `most` up to `run`, that have it. */
GArray *history_get_trend(History *history, int64_t run, size_t row, int most, GError **error);
