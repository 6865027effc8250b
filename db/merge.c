/* The table `tasks` has a row for each run of another history that has been merged here. The row is
 * a cursor: that run's change number, its count of results and its last attempt. A merge copies
 * what lies past the cursor, and moves the cursor in the same transaction. So a merge can be
 * repeated or interrupted at any time, and nothing is lost or copied twice. */
#include "db/merge.h"

#include "base/error.h"
#include "db/encode.h"
#include "db/inputs.h"
#include "db/private.h"
#include "db/results.h"

typedef struct {
    Writer *writer;
    Sql *ours, *theirs;
    int64_t run, from;
    MergePart part;
    GHashTable *builds; /* our id of each build, by theirs */
    GArray *bindings;   /* of Binding, by their id less 1 */
    RowReader *reader;
    /* This cursor says how far the other run has been merged. */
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
        ours = writer_add_build(merge->writer, build, NULL);
    g_hash_table_insert(merge->builds, GSIZE_TO_POINTER(theirs), GSIZE_TO_POINTER(ours));
    return ours;
}

/* Two partitions may each hold a first occurrence of one point. */
static PointRef read_ref(const Merge *merge, sqlite3_stmt *row, int key_column)
{
    int offset = merge->part.layout == LAYOUT_SHARED ? 0 : (merge->part.number + 1) << 16;
    return (PointRef){sqlite3_column_int64(row, key_column),
                      sqlite3_column_int(row, key_column + 1) + offset};
}

static int64_t position_in_whole(MergePart part, int64_t position)
{
    if (part.layout == LAYOUT_BLOCKS)
        return ((int64_t)part.number << 32) + position;
    return part.layout == LAYOUT_INTERLEAVED ? position * part.count + part.number : position;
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
            writer_add_attempt(merge->writer, read_ref(merge, row, 0),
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
        bindings_read(merge->theirs, merge->from, merge->bindings->len, reader->highest_id,
                      merge->bindings);
    if (!row_check_ids(reader, merge->theirs, merge->bindings->len))
        return;
    g_autoptr(Point) point = point_new(reader->id_count);
    for (int i = 0; i < point->count; i++)
        point->bindings[i] =
            g_array_index(merge->bindings, Binding, g_array_index(reader->ids, guint32, i) - 1);
    result.point = point;
    result.position = position_in_whole(merge->part, result.position);
    result.build_id = merge_build(merge, sqlite3_column_int64(row, BUILD));
    result.reuse_key = column_text(row, REUSE_KEY);
    writer_put_result(merge->writer, &result, NULL);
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

/* Parts that measured different code must not be ranked together. */
static void merge_inputs(Merge *merge, const Run *from)
{
    g_auto(GStrv) dir = sql_texts(
        merge->ours, sql_query(merge->ours, "SELECT dir FROM runs WHERE id = ? AND dir IS NOT NULL",
                               value_int(merge->run)));
    g_autoptr(GHashTable) our_inputs = inputs_read(merge->ours, merge->run);
    g_autoptr(GHashTable) their_inputs = inputs_read(merge->theirs, merge->from);
    const Run ours = {.dir = *dir, .inputs = our_inputs};
    const Run theirs = {.dir = from->dir, .inputs = their_inputs};
    for (InputKind kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        g_autofree char *names =
            input_kind_is_under_test(kind) ? inputs_list_differences(&theirs, &ours, kind) : NULL;
        if (names) {
            fail_input(sql_error(merge->theirs),
                       "it measured another version of %s than the other parts", names);
            return;
        }
    }
    g_autoptr(GPtrArray) sorted = inputs_sorted(their_inputs);
    for (guint i = 0; i < sorted->len; i++) {
        Input input = *(const Input *)sorted->pdata[i];
        if (inputs_counterpart(&input, &theirs, &ours))
            continue;
        g_autofree char *moved = inputs_move_path(input.name, from->dir, ours.dir);
        input.name = input.kind == INPUT_SYSTEM ? input.name : moved;
        writer_add_input(merge->writer, &input, NULL, NULL);
        if (input_kind_is_kept(input.kind))
            inputs_copy_source(merge->ours, merge->theirs, input.digest);
    }
}

bool merge_run(Writer *writer, History *source, const Run *from, MergePart part, GError **error)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    g_autoptr(RowReader) reader = row_reader_new(from->id);
    Merge merge = {.writer = writer,
                   .from = from->id,
                   .part = part,
                   .builds = builds,
                   .bindings = bindings,
                   .reader = reader};
    merge.run = writer_run(writer);
    merge.ours = writer_begin(writer);
    merge.theirs = history_begin(source, SQL_READ);
    read_cursor(&merge, from->uuid);
    int64_t change =
        sql_integer(merge.theirs, "SELECT change FROM runs WHERE id = ?", value_int(from->id));
    if (change > merge.change) {
        merge_inputs(&merge, from);
        merge_attempts(&merge);
        merge_results(&merge);
    }
    /* After a failed read, the cursor stands where the copying stopped. */
    if (!merge.theirs->error)
        merge.change = MAX(merge.change, change);
    write_cursor(&merge, from);
    return sql_end(merge.theirs, error) && writer_end(writer, error);
}

static int64_t find_run_with_part(Sql *sql, const IncomingRun *incoming)
{
    return sql_integer(sql, "SELECT run FROM tasks WHERE uuid = ?", sql_text(incoming->run->uuid));
}

static int64_t find_run_without_part(Sql *sql, const IncomingRun *incoming)
{
    return sql_integer(sql,
                       "SELECT max(id) FROM runs WHERE sweep_key = ? AND NOT EXISTS "
                       "(SELECT 1 FROM tasks WHERE run = runs.id AND number = ?)",
                       sql_text(incoming->sweep_key), value_int(incoming->part.number));
}

bool history_lacks_partition(History *history, const IncomingRun *incoming)
{
    Sql *sql = history_begin(history, SQL_READ);
    bool awaits = !find_run_with_part(sql, incoming) && find_run_without_part(sql, incoming);
    return sql_end(sql, NULL) && awaits;
}

/* The new run gets no spec files, so only the machine that made it can resume it. */
static Writer *start_run(History *history, const IncomingRun *incoming, GError **error)
{
    g_autofree char *uuid = g_uuid_string_random();
    Run run = *incoming->run;
    run.tags = NULL;
    if (incoming->sweep_key)
        run.uuid = uuid;
    return writer_new(history, &run, NULL, error);
}

static bool record_progress(Writer *writer, const IncomingRun *incoming, GError **error)
{
    int64_t id = writer_run(writer);
    Sql *sql = writer_begin(writer);
    int done = (int)sql_integer(sql, "SELECT count(*) FROM tasks WHERE run = ? AND state = 'done'",
                                value_int(id));
    Progress progress = incoming->run->progress;
    g_autofree char *note = g_strdup_printf("%d of %d parts are done", done, incoming->part.count);
    bool whole = done == incoming->part.count;
    if (incoming->sweep_key) {
        int64_t points = sql_integer(sql, "SELECT count(*) FROM results WHERE run = ? AND part = 0",
                                     value_int(id));
        progress = (Progress){.total = whole ? points : -1,
                              .finished = points,
                              .elapsed = progress.elapsed,
                              .note = whole ? NULL : note};
    }
    sql_run(sql, "UPDATE runs SET sweep_key = ?, ended = nullif(?, 0) WHERE id = ?",
            sql_text(incoming->sweep_key), value_float(incoming->run->ended), value_int(id));
    for (GStrv tag = incoming->run->tags; *tag; tag++)
        sql_run(sql, "INSERT OR IGNORE INTO tags (name, run) VALUES (?, ?)", sql_text(*tag),
                value_int(id));
    return writer_end(writer, error) &&
           writer_set_progress(writer, whole ? RUN_DONE : RUN_STOPPED, &progress, NULL, error);
}

static int64_t last_change(const IncomingRun *incoming)
{
    Sql *sql = history_begin(incoming->source, SQL_READ);
    int64_t change =
        sql_integer(sql, "SELECT change FROM runs WHERE id = ?", value_int(incoming->run->id));
    return sql_end(sql, NULL) ? change : G_MAXINT64;
}

/* Returns the run that it belongs in, or 0 if it needs a new one. */
static int64_t find_destination(Sql *sql, const IncomingRun *incoming, JoinOutcome *joined)
{
    Value uuid = sql_text(incoming->run->uuid);
    int64_t id = find_run_with_part(sql, incoming);
    if (id) {
        bool has_all = sql_integer(sql, "SELECT change FROM tasks WHERE uuid = ?", uuid) >=
                       last_change(incoming);
        *joined = has_all ? JOIN_KNOWN : JOIN_NEW_PART;
    } else if (incoming->sweep_key) {
        id = find_run_without_part(sql, incoming);
        *joined = id ? JOIN_NEW_PART : JOIN_NEW_RUN;
    } else {
        id = sql_integer(sql, "SELECT id FROM runs WHERE uuid = ?", uuid);
        *joined = id ? JOIN_KNOWN : JOIN_NEW_RUN;
    }
    return id;
}

int64_t history_find_joined(History *history, const IncomingRun *incoming)
{
    Sql *sql = history_begin(history, SQL_READ);
    JoinOutcome joined;
    int64_t id = find_destination(sql, incoming, &joined);
    return sql_end(sql, NULL) && joined == JOIN_NEW_PART ? id : 0;
}

int64_t history_join(History *history, const IncomingRun *incoming, JoinOutcome *joined,
                     GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t id = find_destination(sql, incoming, joined);
    if (!sql_end(sql, error))
        return 0;
    if (*joined == JOIN_KNOWN)
        return id;
    g_autoptr(Writer) writer =
        id ? writer_reopen(history, id, error) : start_run(history, incoming, error);
    if (!writer)
        return 0;
    bool stored = merge_run(writer, incoming->source, incoming->run, incoming->part, error) &&
                  record_progress(writer, incoming, error) && writer_commit(writer, error);
    return stored ? writer_run(writer) : 0;
}
