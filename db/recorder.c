#include "db/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/units.h"
#include "db/liveness.h"
#include "db/names.h"
#include "db/pack.h"
#include "db/private.h"
#include "spec/spec.h"

/* A writer that has committed its end, or failed before its first commit, may still hold the
 * lock for a moment. */
enum { LOCK_WAIT_MS = 3000 };

/* What a revision needs of a stored result. An index in the file would cost each commit a page,
 * and make an import several times slower. */
typedef struct {
    uint64_t key;
    int occurrence, part;
    guint32 seq;
    Status status;
} Stored;

struct Recorder {
    Sql *sql;
    int64_t run;
    int lock;
    bool writing; /* a transaction is open */
    bool visible; /* the run has been committed */
    GError *failure;
    Names *names;
    GHashTable *stored; /* a set of Stored */
    int64_t change, results, ok, failed;
    GString *packed[3]; /* for the lists of one statement */
};

static guint hash_stored(const void *key)
{
    const Stored *stored = key;
    return (guint)hash_mix(stored->key, (uint64_t)stored->occurrence << 32 | (guint32)stored->part);
}

static gboolean same_stored(const void *left, const void *right)
{
    const Stored *a = left;
    const Stored *b = right;
    return a->key == b->key && a->occurrence == b->occurrence && a->part == b->part;
}

static Recorder *recorder_alloc(History *history)
{
    g_assert(history->mode != HISTORY_READ);
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->sql = history->sql;
    recorder->lock = -1;
    recorder->stored = g_hash_table_new_full(hash_stored, same_stored, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(recorder->packed); i++)
        recorder->packed[i] = g_string_new(NULL);
    return recorder;
}

/* The id of a run that was never committed goes to the next one, so its lock goes first. */
static void abandon(Recorder *recorder, bool unlock)
{
    if (recorder->lock >= 0 && unlock) {
        close(recorder->lock);
        recorder->lock = -1;
    }
    if (recorder->writing) {
        sql_rollback(recorder->sql);
        recorder->writing = false;
    }
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->writing)
        g_clear_error(&recorder->sql->error);
    abandon(recorder, true);
    g_clear_error(&recorder->failure);
    names_free(recorder->names);
    g_hash_table_unref(recorder->stored);
    for (size_t i = 0; i < G_N_ELEMENTS(recorder->packed); i++)
        g_string_free(recorder->packed[i], true);
    g_free(recorder);
}

/* Opens a transaction if need be. After a failure, nothing will run on what it returns. */
Sql *recorder_begin(Recorder *recorder)
{
    if (recorder->failure) {
        g_propagate_error(sql_error(recorder->sql), g_error_copy(recorder->failure));
    } else if (!recorder->writing) {
        g_assert(recorder->sql->depth == (recorder->sql->batch ? 1 : 0));
        sql_begin(recorder->sql, SQL_WRITE);
        recorder->writing = true;
    }
    return recorder->sql;
}

bool recorder_end(Recorder *recorder, GError **error)
{
    if (!recorder->sql->error)
        return true;
    abandon(recorder, !recorder->visible);
    if (!recorder->failure)
        recorder->failure = g_error_copy(recorder->sql->error);
    return sql_check(recorder->sql, error);
}

int64_t recorder_run(const Recorder *recorder)
{
    return recorder->run;
}

static void insert_run(Recorder *recorder, const Run *run)
{
    const Split *split = run->split ? run->split : &(Split){.guessed = true, .plain = true};
    g_autofree char *dir = run->dir ? realpath(run->dir, NULL) : NULL;
    sql_run(recorder->sql,
            "INSERT INTO runs (uuid, name, stem, state, started, ended, dir, args, problem, "
            "guessed, plain, objective, maximise) VALUES (?, ifnull(?, ''), ifnull(?, ''), "
            "'running', ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)",
            sql_text(run->uuid), sql_text(run->name), sql_text(run->stem),
            value_float(run->started), value_float(run->ended), sql_text(dir ? dir : run->dir),
            pack_strv(recorder->packed[0], run->args),
            pack_strv(recorder->packed[1], split->problem), value_bool(split->guessed),
            value_bool(split->plain), sql_text(run->objective), value_bool(run->maximise));
    recorder->run = sqlite3_last_insert_rowid(recorder->sql->db);
    if (run->rerun_of)
        sql_run(recorder->sql, "UPDATE runs SET rerun_of = ? WHERE id = ?", sql_text(run->rerun_of),
                value_int(recorder->run));
}

static void put_fact(void *name, void *text, void *data)
{
    Recorder *recorder = data;
    sql_run(recorder->sql, "REPLACE INTO facts (run, name, value) VALUES (?, ?, ?)",
            value_int(recorder->run), sql_text(name), sql_text(text));
}

static void insert_spec_files(Recorder *recorder, const GPtrArray *files)
{
    for (guint i = 0; files && i < files->len; i++) {
        const SpecFile *file = files->pdata[i];
        sql_run(recorder->sql, "INSERT INTO spec_files (run, seq, path, text) VALUES (?, ?, ?, ?)",
                value_int(recorder->run), value_int(i), sql_text(file->path), sql_text(file->text));
    }
}

Recorder *recorder_new(History *history, Run *run, const GPtrArray *spec_files, GError **error)
{
    g_autoptr(Recorder) recorder = recorder_alloc(history);
    Sql *sql = recorder_begin(recorder);
    insert_run(recorder, run);
    recorder->lock = liveness_take(sql, recorder->run, LOCK_WAIT_MS);
    recorder->names = names_new(sql, recorder->run);
    g_hash_table_foreach(run->facts, put_fact, recorder);
    insert_spec_files(recorder, spec_files);
    for (GStrv tag = run->tags; tag && *tag; tag++) {
        if (history_check_tag(*tag, sql_error(sql)))
            history_tag_run(history, recorder->run, *tag, NULL);
    }
    if (!recorder_set_progress(recorder, RUN_RUNNING, &run->progress, NULL, error))
        return NULL;
    run->id = recorder->run;
    return g_steal_pointer(&recorder);
}

static void count_status(Recorder *recorder, Status status, int by)
{
    recorder->ok += status == STATUS_OK ? by : 0;
    recorder->failed += status_is_failure(status) ? by : 0;
}

static void remember(Recorder *recorder, Stored stored)
{
    stored.seq = recorder->results++;
    count_status(recorder, stored.status, 1);
    g_hash_table_add(recorder->stored, g_memdup2(&stored, sizeof stored));
}

static void read_stored(Recorder *recorder)
{
    Sql *sql = recorder->sql;
    recorder->change =
        sql_integer(sql, "SELECT change FROM runs WHERE id = ?", value_int(recorder->run));
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT point_key, occurrence, part, status, seq FROM results WHERE run = ? ORDER BY seq",
        value_int(recorder->run));
    while (sql_next(sql, row)) {
        Stored stored = {.key = sqlite3_column_int64(row, 0),
                         .occurrence = sqlite3_column_int(row, 1),
                         .part = sqlite3_column_int(row, 2)};
        if (!status_parse(column_word(row, 3), &stored.status) ||
            sqlite3_column_int64(row, 4) != recorder->results)
            sql_fail_damaged(sql, "a result is missing or cannot be read");
        remember(recorder, stored);
    }
}

Recorder *recorder_reopen(History *history, int64_t run, GError **error)
{
    g_autoptr(Run) found = history_get_run(history, run, error);
    if (!found)
        return NULL;
    g_autoptr(Recorder) recorder = recorder_alloc(history);
    recorder->run = run;
    recorder->lock =
        liveness_take(recorder->sql, run, run_state_is_live(found->state) ? 0 : LOCK_WAIT_MS);
    Sql *sql = recorder_begin(recorder);
    runs_require(sql, run);
    recorder->names = names_new(sql, run);
    read_stored(recorder);
    sql_run(sql,
            "UPDATE runs SET state = 'running', request = 'run', ended = NULL, note = NULL "
            "WHERE id = ?",
            value_int(run));
    sql_run(sql, "DELETE FROM workers WHERE run = ?", value_int(run));
    return recorder_commit(recorder, error) ? g_steal_pointer(&recorder) : NULL;
}

int64_t recorder_add_build(Recorder *recorder, const Build *build, GError **error)
{
    Sql *sql = recorder_begin(recorder);
    sql_run(sql,
            "INSERT INTO builds (run, key, command, status, error, path, cached, wall_ms, metrics, "
            "log) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            value_int(recorder->run), sql_text(build->key), sql_text(build->command),
            sql_text(status_name(build->status)), sql_text(build->error), sql_text(build->path),
            value_bool(build->cached), value_float(build->wall_ms),
            pack_metrics(recorder->packed[0], build->metrics), sql_text(build->log));
    return recorder_end(recorder, error) ? sqlite3_last_insert_rowid(sql->db) : 0;
}

static Value pack_verified(Verified verified)
{
    return verified == VERIFIED_UNKNOWN ? value_none() : value_bool(verified == VERIFIED_YES);
}

bool recorder_add_attempt(Recorder *recorder, PointRef point, int64_t build_id,
                          const Attempt *attempt, GError **error)
{
    Sql *sql = recorder_begin(recorder);
    sql_run(
        sql,
        "INSERT INTO attempts (run, point_key, occurrence, build, phase, status, error, "
        "command, dir, device, exit_status, started, wall_ms, readings, reports, out, err, "
        "verified, flags, artifacts) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        value_int(recorder->run), value_int((int64_t)point.key), value_int(point.occurrence),
        sql_id(build_id), sql_text(phase_name(attempt->phase)),
        sql_text(status_name(attempt->status)), sql_text(attempt->error),
        sql_text(attempt->command), sql_text(attempt->dir), sql_text(attempt->device),
        value_int(attempt->exit_status), value_float(attempt->started),
        value_float(attempt->wall_ms), pack_readings(recorder->packed[0], attempt->readings),
        pack_texts(recorder->packed[1], (char **)attempt->reports->pdata, attempt->reports->len),
        sql_text(attempt->out), sql_text(attempt->err), pack_verified(attempt->verified),
        sql_text(attempt->flags),
        pack_texts(recorder->packed[2], (char **)attempt->artifacts->pdata,
                   attempt->artifacts->len));
    return recorder_end(recorder, error);
}

/* `change` is 0 unless it is a revision. */
static void write_result(Recorder *recorder, const Result *result, int64_t seq, int64_t change)
{
    Value point = names_pack_point(recorder->names, recorder->packed[0], result->point);
    Value metrics = names_pack_metrics(recorder->names, recorder->packed[1], result->metrics,
                                       result->metric_count);
    Value samples = pack_numbers(recorder->packed[2], result->samples, result->sample_count);
    Value verified = pack_verified(result->verified);
    sql_run(
        recorder->sql,
        "REPLACE INTO results (run, seq, change, point_key, occurrence, part, position, point, "
        "status, stage, verified, time_ms, samples, metrics, error, device, flags, build, "
        "reuse_key, reused_from) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "(SELECT uuid FROM runs WHERE id = ?))",
        value_int(recorder->run), value_int(seq), sql_id(change),
        value_int((int64_t)result->ref.key), value_int(result->ref.occurrence),
        value_int(result->part), value_int(result->position), point,
        sql_text(status_name(result->status)), sql_text(stage_name(result->stage)), verified,
        value_float(result->time_ms), samples, metrics, sql_text(result->error),
        sql_text(result->device), sql_text(result->flags), sql_id(result->build_id),
        sql_text(result->reuse_key), sql_id(result->reused_from));
}

bool recorder_put_result(Recorder *recorder, const Result *result, GError **error)
{
    recorder_begin(recorder);
    Stored wanted = {result->ref.key, result->ref.occurrence, result->part, 0, result->status};
    Stored *stored = g_hash_table_lookup(recorder->stored, &wanted);
    if (stored) {
        write_result(recorder, result, stored->seq, ++recorder->change);
        count_status(recorder, stored->status, -1);
        count_status(recorder, result->status, 1);
        stored->status = result->status;
    } else {
        write_result(recorder, result, recorder->results, 0);
        remember(recorder, wanted);
    }
    return recorder_end(recorder, error);
}

bool recorder_move_result(Recorder *recorder, size_t row, int64_t position, Stage stage,
                          GError **error)
{
    sql_run(recorder_begin(recorder),
            "UPDATE results SET position = ?, stage = ?, change = ? WHERE run = ? AND seq = ?",
            value_int(position), sql_text(stage_name(stage)), value_int(++recorder->change),
            value_int(recorder->run), value_int((int64_t)row));
    return recorder_end(recorder, error);
}

bool recorder_add_proposal(Recorder *recorder, uint64_t point_key, int64_t position, double cost,
                           GError **error)
{
    sql_run(recorder_begin(recorder),
            "INSERT OR IGNORE INTO proposals (run, point_key, position, cost) VALUES (?, ?, ?, ?)",
            value_int(recorder->run), value_int((int64_t)point_key), value_int(position),
            value_float(cost));
    return recorder_end(recorder, error);
}

bool recorder_add_input(Recorder *recorder, const char *path, const char *digest, GError **error)
{
    sql_run(recorder_begin(recorder),
            "INSERT OR IGNORE INTO inputs (run, path, sha256) VALUES (?, ?, ?)",
            value_int(recorder->run), sql_text(path), sql_text(digest));
    return recorder_end(recorder, error);
}

bool recorder_set_fact(Recorder *recorder, const char *name, const char *text, GError **error)
{
    recorder_begin(recorder);
    if (text)
        put_fact((void *)name, (void *)text, recorder);
    return recorder_end(recorder, error);
}

static void put_workers(Recorder *recorder, const GPtrArray *workers)
{
    sql_run(recorder->sql, "DELETE FROM workers WHERE run = ?", value_int(recorder->run));
    for (guint i = 0; workers && i < workers->len; i++) {
        const Worker *worker = workers->pdata[i];
        sql_run(recorder->sql,
                "INSERT INTO workers (run, seq, name, activity, since) VALUES (?, ?, ?, ?, ?)",
                value_int(recorder->run), value_int(i), sql_text(worker->name),
                sql_text(worker->activity), value_float(worker->since));
    }
}

bool recorder_set_progress(Recorder *recorder, RunState state, const Progress *progress,
                           const GPtrArray *workers, GError **error)
{
    Sql *sql = recorder_begin(recorder);
    sql_run(sql,
            "UPDATE runs SET state = ?, total = nullif(?, -1), finished = ?, builds = ?, "
            "builds_done = ?, builds_cached = ?, elapsed_s = ?, note = ? WHERE id = ?",
            sql_text(run_state_name(state)), value_int(progress->total),
            value_int(progress->finished), value_int(progress->builds),
            value_int(progress->builds_done), value_int(progress->builds_cached),
            value_float(progress->elapsed), sql_text(progress->note), value_int(recorder->run));
    for (Spent spent = 0; spent < SPENT_COUNT; spent++) {
        if (progress->spent[spent] > 0)
            sql_run(sql, "REPLACE INTO timings (run, name, seconds) VALUES (?, ?, ?)",
                    value_int(recorder->run), sql_text(spent_name(spent)),
                    value_float(progress->spent[spent]));
    }
    put_workers(recorder, run_state_is_live(state) ? workers : NULL);
    if (!run_state_is_live(state))
        sql_run(sql, "UPDATE runs SET request = 'run', ended = ifnull(ended, ?) WHERE id = ?",
                value_float(clock_calendar()), value_int(recorder->run));
    return recorder_end(recorder, error);
}

bool recorder_commit(Recorder *recorder, GError **error)
{
    if (!recorder->writing && !recorder->failure)
        return true;
    Sql *sql = recorder_begin(recorder);
    sql_run(sql, "UPDATE runs SET change = ?, results = ?, ok = ?, failed = ? WHERE id = ?",
            value_int(++recorder->change), value_int(recorder->results), value_int(recorder->ok),
            value_int(recorder->failed), value_int(recorder->run));
    if (!sql->error) {
        sql_close(sql);
        recorder->writing = false;
        recorder->visible |= !sql->error;
    }
    return recorder_end(recorder, error);
}

/* An error here is left for the next write to meet. */
Request recorder_request(Recorder *recorder)
{
    Request request = request_read(recorder->sql, recorder->run);
    sql_check(recorder->sql, NULL);
    return request;
}
