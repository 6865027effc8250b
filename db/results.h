/* Reads results from the history: one row of SQL at a time (RowReader), a whole run that may still
 * be growing (TableLoader), or one point over several runs (history_get_trend). */
#pragma once

#include "db/encode.h"
#include "db/history.h"
#include "db/sql.h"
#include "results/record.h"
#include "results/table.h"

/* A query for row_read selects these columns first, and may add its own after them. */
#define ROW_COLUMNS "seq, point, samples, costs, metrics" SQL_FIELD_NAMES
#define ROW_FIELD_COLUMN(name, c_type, type) ROW_FIELD_##name,
enum {
    ROW_SEQ,
    ROW_POINT,
    ROW_SAMPLES,
    ROW_COSTS,
    ROW_METRICS,
    RESULT_FIELDS(ROW_FIELD_COLUMN) ROW_COLUMN_COUNT
};

typedef struct {
    int64_t run;
    GPtrArray *metric_names; /* id 1 is at index 0 */
    /* The rest describes the row that was read last. */
    GArray *samples, *costs, *metrics;
    GArray *ids; /* of guint32: the ids of its bindings, from 1. Only `id_count` are in use */
    int id_count;
    guint32 highest_id;
} RowReader;

RowReader *row_reader_new(int64_t run);
void row_reader_free(RowReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowReader, row_reader_free)

/* Fills `result` from ROW_COLUMNS, except for its point. Its pointers are valid until the next row.
 * If the row is damaged, it returns false and leaves the error in `sql`. */
bool row_read(RowReader *reader, Sql *sql, sqlite3_stmt *row, Result *result);
/* Fails in the same way if the row's point uses more than the `known` bindings. */
bool row_check_ids(const RowReader *reader, Sql *sql, guint32 known);

/* Reads a run's results into a table, and keeps the table up to date while the run goes on. */

typedef struct TableLoader TableLoader;

/* The loader's table starts with the run and no rows. `history` must outlive the loader. */
TableLoader *table_loader_new(History *history, int64_t run, GError **error);
void table_loader_free(TableLoader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableLoader, table_loader_free)

/* Returns the same table every time, though an update replaces its `run`. */
Table *table_loader_table(TableLoader *loader);
/* Reads the run again, and at most `limit` results that are new or revised. `*more` says whether
 * any are left. No read stays open between calls. */
bool table_loader_update(TableLoader *loader, size_t limit, bool *more, GError **error);

/* Loads all of a run, as it is now. */
Table *history_load_table(History *history, int64_t run, GError **error);

/* One point's result in one run. */
typedef struct {
    int64_t run;
    Status status;
    double time_ms; /* NAN unless it is ok */
} TrendStep;

/* Returns a GArray of TrendStep, oldest first, for the point at `row` of `run`. It looks in the
 * last `most` runs of the same name up to `run`, and skips those that lack the point. */
GArray *history_get_trend(History *history, int64_t run, size_t row, int most, GError **error);

/* Returns the last ok time of each point in the finished runs called `name`, as a map from
 * point_key (a guint64 *) to ms (a double *). A point that has failed since is left out. */
GHashTable *history_last_times(History *history, const char *name, GError **error);
