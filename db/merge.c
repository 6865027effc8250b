#include "db/merge.h"

#include "db/names.h"
#include "db/pack.h"
#include "db/private.h"

typedef struct {
    Recorder *recorder;
    Sql *ours, *theirs;
    int64_t run, from;
    MergePart part;
    GHashTable *builds; /* their id to ours */
    GArray *bindings;   /* of Binding, by their id less 1 */
    GPtrArray *metrics; /* their names, likewise */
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
static PointRef read_ref(const Merge *merge, sqlite3_stmt *row)
{
    int offset = merge->part.numbers_alone ? (merge->part.number + 1) << 16 : 0;
    return (PointRef){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1) + offset};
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
            recorder_add_attempt(merge->recorder, read_ref(merge, row),
                                 merge_build(merge, sqlite3_column_int64(row, 2)), attempt, NULL);
    }
}

static Point *unpack_point(const Merge *merge, const char *text)
{
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    for (guint32 id; unpack_next_id(&text, &id);) {
        if (!id || id > merge->bindings->len)
            return NULL;
        g_array_append_val(bindings, g_array_index(merge->bindings, Binding, id - 1));
    }
    Point *point = point_new((int)bindings->len);
    for (guint i = 0; i < bindings->len; i++)
        point->bindings[i] = g_array_index(bindings, Binding, i);
    return point;
}

static bool unpack_metric_ids(const Merge *merge, const char *text, GArray *metrics)
{
    double value;
    for (guint32 id; unpack_next_id(&text, &id);) {
        if (!id || id > merge->metrics->len || !unpack_next_number(&text, &value))
            return false;
        metrics_set(metrics, merge->metrics->pdata[id - 1], value);
    }
    return true;
}

enum {
    PART = 2,
    POSITION,
    POINT,
    STATUS,
    STAGE,
    VERIFIED,
    TIME,
    SAMPLES,
    METRICS,
    ERROR,
    DEVICE,
    FLAGS,
    BUILD,
    REUSE_KEY,
    SEQ
};

static void merge_result(Merge *merge, sqlite3_stmt *row)
{
    g_autoptr(Point) point = unpack_point(merge, column_word(row, POINT));
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) metrics = metrics_new();
    Result result = {
        .point = point, .ref = read_ref(merge, row), .part = sqlite3_column_int(row, PART)};
    if (!point || !status_parse(column_word(row, STATUS), &result.status) ||
        !stage_parse(column_word(row, STAGE), &result.stage) ||
        !unpack_numbers(column_text(row, SAMPLES), samples) ||
        !unpack_metric_ids(merge, column_word(row, METRICS), metrics)) {
        sql_fail_damaged(merge->theirs, "a result cannot be read");
        return;
    }
    result.position = sqlite3_column_int64(row, POSITION);
    if (merge->part.numbers_alone)
        result.position = result.position * merge->part.count + merge->part.number;
    result.verified = unpack_verified(row, VERIFIED);
    result.time_ms = column_number(row, TIME);
    result.samples = (const double *)samples->data;
    result.sample_count = (int)samples->len;
    result.metrics = (const Metric *)metrics->data;
    result.metric_count = (int)metrics->len;
    result.error = column_text(row, ERROR);
    result.device = column_text(row, DEVICE);
    result.flags = column_text(row, FLAGS);
    result.build_id = merge_build(merge, sqlite3_column_int64(row, BUILD));
    result.reuse_key = column_text(row, REUSE_KEY);
    recorder_put_result(merge->recorder, &result, NULL);
    merge->results = MAX(merge->results, sqlite3_column_int64(row, SEQ) + 1);
}

static void merge_results(Merge *merge)
{
    names_read_bindings(merge->theirs, merge->from, 0,
                        (guint32)sql_integer(merge->theirs,
                                             "SELECT max(id) FROM bindings WHERE run = ?",
                                             value_int(merge->from)),
                        merge->bindings);
    names_read_metrics(merge->theirs, merge->from, merge->metrics);
    sqlite3_stmt *row =
        sql_query(merge->theirs,
                  "SELECT point_key, occurrence, part, position, point, status, stage, verified, "
                  "time_ms, samples, metrics, "
                  "error, device, flags, build, reuse_key, seq FROM results WHERE run = ? AND (seq "
                  ">= ? OR change > ?) ORDER BY seq",
                  value_int(merge->from), value_int(merge->results), value_int(merge->change));
    while (sql_next(merge->theirs, row))
        merge_result(merge, row);
}

bool merge_run(Recorder *recorder, History *source, const Run *from, MergePart part, GError **error)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    Merge merge = {.recorder = recorder,
                   .from = from->id,
                   .part = part,
                   .builds = builds,
                   .bindings = bindings,
                   .metrics = metrics};
    merge.ours = recorder_begin(recorder, &merge.run);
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
