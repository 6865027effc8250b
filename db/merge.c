#include "db/merge.h"

#include "db/names.h"
#include "db/private.h"
#include "db/rows.h"

typedef struct {
    Recorder *recorder;
    Sql *ours, *theirs;
    int64_t run, from;
    MergePart part;
    GHashTable *builds; /* their id to ours */
    GArray *bindings;   /* of Binding, by their id less 1 */
    RowReader *reader;
    /* How far it has been merged: */
    int64_t change, results, attempt;
} Merge;

static void read_cursor(Merge *merge, const char *uuid)
{
    sqlite3_stmt *row = sql_query(
        merge->ours, "SELECT change, results, attempts FROM tasks WHERE uuid = ?", sql_text(uuid));
    while (sql_next(merge->ours, row)) {
        merge->change = sqlite3_column_int64(row, 0);
        merge->results = sqlite3_column_int64(row, 1);
        merge->attempt = sqlite3_column_int64(row, 2);
    }
}

static void write_cursor(const Merge *merge, const Run *from)
{
    sql_run(merge->ours,
            "REPLACE INTO tasks (uuid, run, number, count, host, state, change, results, attempts) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            sql_text(from->uuid), value_int(merge->run), value_int(merge->part.number),
            value_int(merge->part.count), sql_text(run_fact(from, FACT_HOST)),
            sql_text(run_state_name(from->state)), value_int(merge->change),
            value_int(merge->results), value_int(merge->attempt));
}

static int64_t merge_build(Merge *merge, int64_t theirs)
{
    int64_t ours = GPOINTER_TO_SIZE(g_hash_table_lookup(merge->builds, GSIZE_TO_POINTER(theirs)));
    g_autoptr(Build) build = theirs && !ours ? builds_read(merge->theirs, theirs) : NULL;
    if (!build)
        return ours;
    ours = sql_integer(
        merge->ours,
        "SELECT id FROM builds WHERE run = ? AND key IS ? AND path IS ? AND command IS ?",
        value_int(merge->run), sql_text(build->key), sql_text(build->path),
        sql_text(build->command));
    if (!ours)
        ours = recorder_add_build(merge->recorder, build, NULL);
    g_hash_table_insert(merge->builds, GSIZE_TO_POINTER(theirs), GSIZE_TO_POINTER(ours));
    return ours;
}

/* Two partitions may each hold a first occurrence of one point. */
static PointRef read_ref(const Merge *merge, sqlite3_stmt *row, int key_column)
{
    int offset = merge->part.deal == DEAL_SHARED ? 0 : (merge->part.number + 1) << 16;
    return (PointRef){sqlite3_column_int64(row, key_column),
                      sqlite3_column_int(row, key_column + 1) + offset};
}

static int64_t place_in_whole(MergePart part, int64_t position)
{
    if (part.deal == DEAL_IN_BLOCKS)
        return ((int64_t)part.number << 32) + position;
    return part.deal == DEAL_IN_TURN ? position * part.count + part.number : position;
}

static void merge_attempts(Merge *merge)
{
    sqlite3_stmt *row = sql_query(merge->theirs,
                                  "SELECT point_key, occurrence, build, id FROM attempts WHERE "
                                  "+run = ? AND id > ? ORDER BY id",
                                  value_int(merge->from), value_int(merge->attempt));
    while (sql_next(merge->theirs, row)) {
        merge->attempt = sqlite3_column_int64(row, 3);
        g_autoptr(Attempt) attempt = attempts_read_one(merge->theirs, merge->attempt);
        if (attempt)
            recorder_add_attempt(merge->recorder, read_ref(merge, row, 0),
                                 merge_build(merge, sqlite3_column_int64(row, 2)), attempt, NULL);
    }
}

enum { KEY = ROW_COLUMN_COUNT, OCCURRENCE, PART, BUILD, REUSE_KEY };

static void merge_result(Merge *merge, sqlite3_stmt *row)
{
    RowReader *reader = merge->reader;
    Result result = {.ref = read_ref(merge, row, KEY), .part = sqlite3_column_int(row, PART)};
    if (!row_read(reader, merge->theirs, row, &result))
        return;
    if (reader->highest_id > merge->bindings->len)
        names_read_bindings(merge->theirs, merge->from, merge->bindings->len, reader->highest_id,
                            merge->bindings);
    if (!row_check_ids(reader, merge->theirs, merge->bindings->len))
        return;
    g_autoptr(Point) point = point_new(reader->id_count);
    for (int i = 0; i < point->count; i++)
        point->bindings[i] =
            g_array_index(merge->bindings, Binding, g_array_index(reader->ids, guint32, i) - 1);
    result.point = point;
    result.position = place_in_whole(merge->part, result.position);
    result.build_id = merge_build(merge, sqlite3_column_int64(row, BUILD));
    result.reuse_key = column_text(row, REUSE_KEY);
    recorder_put_result(merge->recorder, &result, NULL);
    merge->results = MAX(merge->results, sqlite3_column_int64(row, ROW_SEQ) + 1);
}

static void merge_results(Merge *merge)
{
    sqlite3_stmt *row =
        sql_query(merge->theirs,
                  "SELECT " ROW_COLUMNS ", point_key, occurrence, part, build, reuse_key "
                  "FROM results WHERE run = ? AND (seq >= ? OR change > ?) ORDER BY seq",
                  value_int(merge->from), value_int(merge->results), value_int(merge->change));
    while (sql_next(merge->theirs, row))
        merge_result(merge, row);
}

bool merge_run(Recorder *recorder, History *source, const Run *from, MergePart part, GError **error)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    g_autoptr(RowReader) reader = row_reader_new(from->id);
    Merge merge = {.recorder = recorder,
                   .from = from->id,
                   .part = part,
                   .builds = builds,
                   .bindings = bindings,
                   .reader = reader};
    merge.run = recorder_run(recorder);
    merge.ours = recorder_begin(recorder);
    merge.theirs = history_begin(source, SQL_READ);
    read_cursor(&merge, from->uuid);
    int64_t change =
        sql_integer(merge.theirs, "SELECT change FROM runs WHERE id = ?", value_int(from->id));
    if (change > merge.change) {
        merge_attempts(&merge);
        merge_results(&merge);
    }
    /* After a failed read, the cursor stands where the copying stopped. */
    if (!merge.theirs->error)
        merge.change = MAX(merge.change, change);
    write_cursor(&merge, from);
    return sql_end(merge.theirs, error) && recorder_end(recorder, error);
}
