/* Decodes the rows of the table `results`. */
#pragma once

#include "db/sql.h"
#include "results/record.h"

/* A query begins with these, and may add its own. */
#define ROW_COLUMNS                                                                                \
    "seq, position, point, status, stage, verified, time_ms, samples, metrics, error, device, "    \
    "flags"
enum { ROW_SEQ = 0, ROW_COLUMN_COUNT = 12 };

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
