#include "db/writer.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/units.h"
#include "db/encode.h"
#include "db/private.h"
#include "db/run_lock.h"
#include "spec/spec.h"

/* A writer that has committed its end, or failed before its first commit, may still hold the
 * lock for a moment. */
enum { LOCK_WAIT_MS = 3000 };

/* What the writer must know of a stored result to revise it. This is kept in memory, because an
 * index in the file would cost each commit a page, and make an import several times slower. */
typedef struct {
    uint64_t key;
    int occurrence, part;
    guint32 seq;
    Status status;
} StoredResult;

struct Writer {
    Sql *sql;
    int64_t run;
    int lock;
    bool writing; /* a transaction is open */
    bool visible; /* the run has been committed */
    bool has_its_tags;
    GError *failure;
    NameIds *names;
    GHashTable *stored; /* a set of StoredResult */
    int64_t change, results, ok, failed;
    GString *buffers[4]; /* buffers for the JSON lists of one statement */
};

static guint hash_stored(const void *key)
{
    const StoredResult *stored = key;
    return (guint)hash_mix(stored->key, (uint64_t)stored->occurrence << 32 | (guint32)stored->part);
}

static gboolean same_stored(const void *left, const void *right)
{
    const StoredResult *a = left;
    const StoredResult *b = right;
    return a->key == b->key && a->occurrence == b->occurrence && a->part == b->part;
}

static Writer *writer_alloc(History *history)
{
    g_assert(history->mode != HISTORY_READ);
    Writer *writer = g_new0(Writer, 1);
    writer->sql = history->sql;
    writer->lock = -1;
    writer->stored = g_hash_table_new_full(hash_stored, same_stored, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(writer->buffers); i++)
        writer->buffers[i] = g_string_new(NULL);
    return writer;
}

/* The id of a run that was never committed is given to the next run, so its lock is released before
 * the rollback. */
static void roll_back(Writer *writer, bool unlock)
{
    if (writer->lock >= 0 && unlock) {
        close(writer->lock);
        writer->lock = -1;
    }
    if (writer->writing) {
        sql_rollback(writer->sql);
        writer->writing = false;
    }
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    if (writer->writing)
        g_clear_error(&writer->sql->error);
    roll_back(writer, true);
    g_clear_error(&writer->failure);
    name_ids_free(writer->names);
    g_hash_table_unref(writer->stored);
    for (size_t i = 0; i < G_N_ELEMENTS(writer->buffers); i++)
        g_string_free(writer->buffers[i], true);
    g_free(writer);
}

/* Opens a transaction unless one is open. After a failure, the connection runs no statements. */
Sql *writer_begin(Writer *writer)
{
    if (writer->failure) {
        g_propagate_error(sql_error(writer->sql), g_error_copy(writer->failure));
    } else if (!writer->writing) {
        g_assert(writer->sql->depth == (writer->sql->batch ? 1 : 0));
        sql_begin(writer->sql, SQL_WRITE);
        writer->writing = true;
    }
    return writer->sql;
}

bool writer_end(Writer *writer, GError **error)
{
    if (!writer->sql->error)
        return true;
    roll_back(writer, !writer->visible);
    if (!writer->failure)
        writer->failure = g_error_copy(writer->sql->error);
    return sql_check(writer->sql, error);
}

int64_t writer_run(const Writer *writer)
{
    return writer->run;
}

static void insert_run(Writer *writer, const Run *run)
{
    const Split *split = run->split ? run->split : &(Split){.guessed = true, .plain = true};
    g_autofree char *dir = run->dir ? realpath(run->dir, NULL) : NULL;
    sql_run(writer->sql,
            "INSERT INTO runs (uuid, name, stem, state, started, ended, dir, args, problem, "
            "guessed, plain, objective, maximise) VALUES (?, ifnull(?, ''), ifnull(?, ''), "
            "'running', ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)",
            sql_text(run->uuid), sql_text(run->name), sql_text(run->stem),
            value_float(run->started), value_float(run->ended), sql_text(dir ? dir : run->dir),
            encode_strv(writer->buffers[0], run->args),
            encode_strv(writer->buffers[1], split->problem), value_bool(split->guessed),
            value_bool(split->plain), sql_text(run->objective.metric),
            value_bool(run->objective.maximise));
    writer->run = sqlite3_last_insert_rowid(writer->sql->db);
    sql_run(writer->sql, "UPDATE runs SET rerun_of = ?, config = ? WHERE id = ?",
            sql_text(run->rerun_of), sql_text(run->config), value_int(writer->run));
}

static void put_fact(void *name, void *text, void *data)
{
    Writer *writer = data;
    sql_run(writer->sql, "REPLACE INTO facts (run, name, value) VALUES (?, ?, ?)",
            value_int(writer->run), sql_text(name), sql_text(text));
}

static void insert_spec_files(Writer *writer, const GPtrArray *files)
{
    for (guint i = 0; files && i < files->len; i++) {
        const SpecFile *file = files->pdata[i];
        g_autofree char *text = secrets_seal(file->text);
        sql_run(writer->sql, "INSERT INTO spec_files (run, seq, path, text) VALUES (?, ?, ?, ?)",
                value_int(writer->run), value_int(i), sql_text(file->path), sql_text(text));
    }
}

/* A tag that nobody has is taken at once, so that it names the run while that is live. */
static void want_tag(Writer *writer, const char *tag)
{
    Sql *sql = writer->sql;
    if (!history_check_tag(tag, sql_error(sql)))
        return;
    sql_run(sql, "INSERT OR IGNORE INTO tags (name, run) VALUES (?, ?)", sql_text(tag),
            value_int(writer->run));
    if (!sqlite3_changes(sql->db))
        sql_run(sql, "INSERT OR IGNORE INTO wanted_tags (run, name) VALUES (?, ?)",
                value_int(writer->run), sql_text(tag));
}

/* A run that is resumed late does not take a tag back from a newer one. */
static void take_wanted_tags(Writer *writer)
{
    sql_run(
        writer->sql,
        "REPLACE INTO tags (name, run) SELECT name, run FROM wanted_tags AS wanted "
        "WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM tags WHERE name = wanted.name AND run > ?1)",
        value_int(writer->run));
    sql_run(writer->sql, "DELETE FROM wanted_tags WHERE run = ?", value_int(writer->run));
    writer->has_its_tags = true;
}

Writer *writer_new(History *history, Run *run, const GPtrArray *spec_files, GError **error)
{
    g_autoptr(Writer) writer = writer_alloc(history);
    Sql *sql = writer_begin(writer);
    insert_run(writer, run);
    writer->lock = run_lock_take(sql, writer->run, LOCK_WAIT_MS);
    writer->names = name_ids_new(sql, writer->run);
    g_hash_table_foreach(run->facts, put_fact, writer);
    insert_spec_files(writer, spec_files);
    for (GStrv tag = run->tags; tag && *tag; tag++)
        want_tag(writer, *tag);
    if (!writer_set_progress(writer, RUN_RUNNING, &run->progress, NULL, error))
        return NULL;
    run->id = writer->run;
    return g_steal_pointer(&writer);
}

static void count_status(Writer *writer, Status status, int by)
{
    writer->ok += status == STATUS_OK ? by : 0;
    writer->failed += status_is_failure(status) ? by : 0;
}

static void add_stored(Writer *writer, StoredResult stored)
{
    stored.seq = writer->results++;
    count_status(writer, stored.status, 1);
    g_hash_table_add(writer->stored, g_memdup2(&stored, sizeof stored));
}

static void read_stored(Writer *writer)
{
    Sql *sql = writer->sql;
    writer->change =
        sql_integer(sql, "SELECT change FROM runs WHERE id = ?", value_int(writer->run));
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT point_key, occurrence, part, status, seq FROM results WHERE run = ? ORDER BY seq",
        value_int(writer->run));
    while (sql_next(sql, row)) {
        StoredResult stored = {.key = sqlite3_column_int64(row, 0),
                               .occurrence = sqlite3_column_int(row, 1),
                               .part = sqlite3_column_int(row, 2)};
        if (!status_parse(column_word(row, 3), &stored.status) ||
            sqlite3_column_int64(row, 4) != writer->results)
            sql_fail_damaged(sql, "a result is missing or cannot be read");
        add_stored(writer, stored);
    }
}

Writer *writer_attach(History *history, int64_t run, GError **error)
{
    g_autoptr(Run) found = history_get_run(history, run, error);
    if (!found)
        return NULL;
    g_autoptr(Writer) writer = writer_alloc(history);
    writer->run = run;
    writer->lock =
        run_lock_take(writer->sql, run, run_state_is_live(found->state) ? 0 : LOCK_WAIT_MS);
    Sql *sql = writer_begin(writer);
    runs_require(sql, run);
    writer->names = name_ids_new(sql, run);
    read_stored(writer);
    return writer_commit(writer, error) ? g_steal_pointer(&writer) : NULL;
}

Writer *writer_reopen(History *history, int64_t run, GError **error)
{
    g_autoptr(Writer) writer = writer_attach(history, run, error);
    if (!writer)
        return NULL;
    Sql *sql = writer_begin(writer);
    sql_run(sql,
            "UPDATE runs SET state = 'running', request = 'run', ended = NULL, note = NULL, "
            "error = NULL WHERE id = ?",
            value_int(run));
    sql_run(sql, "DELETE FROM workers WHERE run = ?", value_int(run));
    return writer_commit(writer, error) ? g_steal_pointer(&writer) : NULL;
}

bool writer_replace_spec_files(Writer *writer, const GPtrArray *files, GError **error)
{
    sql_run(writer_begin(writer), "DELETE FROM spec_files WHERE run = ?", value_int(writer->run));
    insert_spec_files(writer, files);
    return writer_end(writer, error);
}

int64_t writer_add_build(Writer *writer, const Build *build, GError **error)
{
    Sql *sql = writer_begin(writer);
    sql_run(sql,
            "INSERT INTO builds (run, key, command, status, error, path, cached, wall_ms, metrics, "
            "log) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            value_int(writer->run), sql_text(build->key), sql_text(build->command),
            sql_text(status_name(build->status)), sql_text(build->error), sql_text(build->path),
            value_bool(build->cached), value_float(build->wall_ms),
            encode_metrics(writer->buffers[0], build->metrics), sql_text(build->log));
    return writer_end(writer, error) ? sqlite3_last_insert_rowid(sql->db) : 0;
}

bool writer_add_attempt(Writer *writer, PointRef point, int64_t build_id, const Attempt *attempt,
                        GError **error)
{
    Sql *sql = writer_begin(writer);
    sql_run(
        sql,
        "INSERT INTO attempts (run, point_key, occurrence, build, phase, status, error, "
        "command, dir, device, exit_status, started, wall_ms, readings, reports, out, err, "
        "verified, flags, fully_checked, unchecked, artifacts) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        value_int(writer->run), value_int((int64_t)point.key), value_int(point.occurrence),
        sql_id(build_id), sql_text(phase_name(attempt->phase)),
        sql_text(status_name(attempt->status)), sql_text(attempt->error),
        sql_text(attempt->command), sql_text(attempt->dir), sql_text(attempt->device),
        value_int(attempt->exit_status), value_float(attempt->started),
        value_float(attempt->wall_ms), encode_readings(writer->buffers[0], attempt->readings),
        encode_texts(writer->buffers[1], (char **)attempt->reports->pdata, attempt->reports->len),
        sql_text(attempt->out), sql_text(attempt->err), encode_verified(attempt->verified),
        sql_text(attempt->flags), value_bool(attempt->fully_checked), sql_text(attempt->unchecked),
        encode_texts(writer->buffers[2], (char **)attempt->artifacts->pdata,
                     attempt->artifacts->len));
    return writer_end(writer, error);
}

static inline Value field_value(FieldType type, const void *field)
{
    switch (type) {
    case FIELD_NUMBER:
        return value_float(*(const double *)field);
    case FIELD_INTEGER:
        return value_int(*(const int64_t *)field);
    case FIELD_TEXT:
    case FIELD_WORDS:
        return sql_text(*(const char *const *)field);
    case FIELD_STATUS:
        return sql_text(status_name(*(const Status *)field));
    case FIELD_STAGE:
        return sql_text(stage_name(*(const Stage *)field));
    case FIELD_VERIFIED:
        return encode_verified(*(const Verified *)field);
    }
    g_assert_not_reached();
}

/* `change` is 0 unless it is a revision. */
static void write_result(Writer *writer, const Result *result, int64_t seq, int64_t change)
{
    Value point = encode_point_ids(writer->names, writer->buffers[0], result->point);
    Value metrics =
        encode_metric_ids(writer->names, writer->buffers[1], result->metrics, result->metric_count);
    Value samples = encode_numbers(writer->buffers[2], result->samples, result->sample_count);
    Value costs = encode_numbers(writer->buffers[3], result->costs, result->cost_count);
#define FIELD_VALUE(name, c_type, type) field_value(type, &result->name),
    sql_run(writer->sql,
            "REPLACE INTO results (run, seq, change, point_key, occurrence, part, point, samples, "
            "costs, metrics, build, reuse_key, reused_from" SQL_FIELD_NAMES ") "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
            "(SELECT uuid FROM runs WHERE id = ?)" SQL_FIELD_PLACEHOLDERS ")",
            value_int(writer->run), value_int(seq), sql_id(change),
            value_int((int64_t)result->ref.key), value_int(result->ref.occurrence),
            value_int(result->part), point, samples, costs, metrics, sql_id(result->build_id),
            sql_text(result->reuse_key), sql_id(result->reused_from), RESULT_FIELDS(FIELD_VALUE));
}

bool writer_put_result(Writer *writer, const Result *result, GError **error)
{
    writer_begin(writer);
    if (!writer->has_its_tags && (result->status == STATUS_OK || result->status == STATUS_BUILT))
        take_wanted_tags(writer);
    StoredResult wanted = {result->ref.key, result->ref.occurrence, result->part, 0,
                           result->status};
    StoredResult *stored = g_hash_table_lookup(writer->stored, &wanted);
    if (stored) {
        write_result(writer, result, stored->seq, ++writer->change);
        count_status(writer, stored->status, -1);
        count_status(writer, result->status, 1);
        stored->status = result->status;
    } else {
        write_result(writer, result, writer->results, 0);
        add_stored(writer, wanted);
    }
    return writer_end(writer, error);
}

bool writer_move_result(Writer *writer, size_t row, int64_t position, GError **error)
{
    sql_run(writer_begin(writer),
            "UPDATE results SET position = ?, change = ? WHERE run = ? AND seq = ?",
            value_int(position), value_int(++writer->change), value_int(writer->run),
            value_int((int64_t)row));
    return writer_end(writer, error);
}

bool writer_add_proposal(Writer *writer, uint64_t point_key, int64_t position, const Costs *costs,
                         GError **error)
{
    bool is_known = costs_are_known(costs);
    Value further =
        encode_numbers(writer->buffers[0], costs->values + 1, is_known ? costs->count - 1 : 0);
    sql_run(writer_begin(writer),
            "INSERT OR IGNORE INTO proposals (run, point_key, position, cost, further, violation) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            value_int(writer->run), value_int((int64_t)point_key), value_int(position),
            value_float(is_known ? costs->values[0] : NAN), further, value_float(costs->violation));
    return writer_end(writer, error);
}

bool writer_set_fact(Writer *writer, const char *name, const char *text, GError **error)
{
    writer_begin(writer);
    if (text)
        put_fact((void *)name, (void *)text, writer);
    return writer_end(writer, error);
}

bool writer_remove_fact(Writer *writer, const char *name, GError **error)
{
    sql_run(writer_begin(writer), "DELETE FROM facts WHERE run = ? AND name = ?",
            value_int(writer->run), sql_text(name));
    return writer_end(writer, error);
}

static void put_workers(Writer *writer, const GPtrArray *workers)
{
    sql_run(writer->sql, "DELETE FROM workers WHERE run = ?", value_int(writer->run));
    for (guint i = 0; workers && i < workers->len; i++) {
        const Worker *worker = workers->pdata[i];
        sql_run(writer->sql,
                "INSERT INTO workers (run, seq, name, activity, since) VALUES (?, ?, ?, ?, ?)",
                value_int(writer->run), value_int(i), sql_text(worker->name),
                sql_text(worker->activity), value_float(worker->since));
    }
}

bool writer_set_progress(Writer *writer, RunState state, const Progress *progress,
                         const GPtrArray *workers, GError **error)
{
    Sql *sql = writer_begin(writer);
    if (sql_has_moved(sql))
        fail_work(sql_error(sql), "%s was deleted or replaced during the run", sql->path);
    sql_run(sql,
            "UPDATE runs SET state = ?, total = nullif(?, -1), finished = ?, builds = ?, "
            "builds_done = ?, builds_cached = ?, elapsed_s = ?, note = ? WHERE id = ?",
            sql_text(run_state_name(state)), value_int(progress->total),
            value_int(progress->finished), value_int(progress->builds),
            value_int(progress->builds_done), value_int(progress->builds_cached),
            value_float(progress->elapsed), sql_text(progress->note), value_int(writer->run));
    for (Spent spent = 0; spent < SPENT_COUNT; spent++) {
        if (progress->spent[spent] > 0)
            sql_run(sql, "REPLACE INTO timings (run, name, seconds) VALUES (?, ?, ?)",
                    value_int(writer->run), sql_text(spent_name(spent)),
                    value_float(progress->spent[spent]));
    }
    put_workers(writer, run_state_is_live(state) ? workers : NULL);
    if (!run_state_is_live(state))
        sql_run(sql, "UPDATE runs SET request = 'run', ended = ifnull(ended, ?) WHERE id = ?",
                value_float(clock_calendar()), value_int(writer->run));
    return writer_end(writer, error);
}

bool writer_commit(Writer *writer, GError **error)
{
    if (!writer->writing && !writer->failure)
        return true;
    Sql *sql = writer_begin(writer);
    sql_run(sql, "UPDATE runs SET change = ?, results = ?, ok = ?, failed = ? WHERE id = ?",
            value_int(++writer->change), value_int(writer->results), value_int(writer->ok),
            value_int(writer->failed), value_int(writer->run));
    if (!sql->error) {
        sql_close(sql);
        writer->writing = false;
        writer->visible |= !sql->error;
    }
    return writer_end(writer, error);
}

/* An error here is ignored, since the next write will meet it and report it. */
Request writer_request(Writer *writer)
{
    Request request = request_read(writer->sql, writer->run);
    sql_check(writer->sql, NULL);
    return request;
}
