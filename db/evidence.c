#include "db/evidence.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "db/pack.h"
#include "db/private.h"

Build *builds_read(Sql *sql, int64_t id)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT key, command, error, path, log, cached, wall_ms, status, "
                                  "metrics FROM builds WHERE id = ?",
                                  value_int(id));
    if (!sql_next(sql, row))
        return NULL;
    Build *build = build_new();
    build->key = column_copy(row, 0);
    build->command = column_copy(row, 1);
    build->error = column_copy(row, 2);
    build->path = column_copy(row, 3);
    build->log = column_copy(row, 4);
    build->cached = sqlite3_column_int(row, 5);
    build->wall_ms = column_number(row, 6);
    if (!status_parse(column_word(row, 7), &build->status) ||
        !unpack_metrics(column_text(row, 8), build->metrics))
        sql_fail_damaged(sql, "a build cannot be read");
    return build;
}

static Attempt *read_attempt(Sql *sql, sqlite3_stmt *row)
{
    Attempt *attempt = attempt_new();
    attempt->error = column_copy(row, 0);
    attempt->command = column_copy(row, 1);
    attempt->dir = column_copy(row, 2);
    attempt->out = column_copy(row, 3);
    attempt->err = column_copy(row, 4);
    attempt->device = column_text(row, 5) ? text_intern(column_text(row, 5)) : NULL;
    attempt->exit_status = sqlite3_column_int(row, 6);
    attempt->started = column_number(row, 7);
    attempt->wall_ms = column_number(row, 8);
    attempt->verified = unpack_verified(row, 13);
    attempt->flags = column_copy(row, 14);
    g_auto(GStrv) reports = json_parse_texts(column_word(row, 9));
    for (GStrv report = reports; report && *report; report++)
        g_ptr_array_add(attempt->reports, g_strdup(*report));
    g_auto(GStrv) artifacts = json_parse_texts(column_word(row, 15));
    words_add_all(attempt->artifacts, (const char **)artifacts);
    if (!reports || !artifacts || !phase_parse(column_word(row, 10), &attempt->phase) ||
        !status_parse(column_word(row, 11), &attempt->status) ||
        !unpack_readings(column_text(row, 12), attempt->readings))
        sql_fail_damaged(sql, "an attempt cannot be read");
    return attempt;
}

#define SELECT_ATTEMPTS                                                                            \
    "SELECT error, command, dir, out, err, device, exit_status, started, wall_ms, "                \
    "ifnull(reports, '[]'), phase, status, readings, verified, flags, ifnull(artifacts, '[]') "    \
    "FROM attempts "

void attempts_read(Sql *sql, int64_t run, int64_t key, int occurrence, GPtrArray *attempts)
{
    sqlite3_stmt *row = sql_query(
        sql, SELECT_ATTEMPTS "WHERE run = ? AND point_key = ? AND occurrence = ? ORDER BY id",
        value_int(run), value_int(key), value_int(occurrence));
    while (sql_next(sql, row))
        g_ptr_array_add(attempts, read_attempt(sql, row));
}

Attempt *attempts_read_one(Sql *sql, int64_t id)
{
    sqlite3_stmt *row = sql_query(sql, SELECT_ATTEMPTS "WHERE id = ?", value_int(id));
    return sql_next(sql, row) ? read_attempt(sql, row) : NULL;
}

Evidence *history_get_evidence(History *history, int64_t run, size_t row, GError **error)
{
    g_autoptr(Evidence) evidence = g_new0(Evidence, 1);
    evidence->attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free);
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *result =
        sql_query(sql, "SELECT build, point_key, occurrence FROM results WHERE run = ? AND seq = ?",
                  value_int(run), value_int((int64_t)row));
    if (sql_next(sql, result)) {
        evidence->build = builds_read(sql, sqlite3_column_int64(result, 0));
        attempts_read(sql, run, sqlite3_column_int64(result, 1), sqlite3_column_int(result, 2),
                      evidence->attempts);
    } else {
        fail_input(sql_error(sql), "%s: run %" PRId64 " has no result %zu", sql->path, run, row);
    }
    return sql_end(sql, error) ? g_steal_pointer(&evidence) : NULL;
}

void evidence_free(Evidence *evidence)
{
    if (!evidence)
        return;
    build_free(evidence->build);
    g_ptr_array_unref(evidence->attempts);
    g_free(evidence);
}

int history_first_exit_status(History *history, int64_t run)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t status = sql_integer(sql,
                                 "SELECT exit_status FROM attempts WHERE run = ? AND status = "
                                 "'run-failed' AND exit_status <> 0 ORDER BY id LIMIT 1",
                                 value_int(run));
    return sql_end(sql, NULL) ? (int)status : 0;
}

GHashTable *history_last_times(History *history, const char *name, GError **error)
{
    g_autoptr(GHashTable) times =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT point_key, time_ms FROM results WHERE status = 'ok' AND run = (SELECT "
                  "max(id) FROM runs WHERE name = ? AND state = 'done' AND ok > 0) ORDER BY seq",
                  sql_text(name));
    while (sql_next(sql, row)) {
        guint64 key = sqlite3_column_int64(row, 0);
        double ms = column_number(row, 1);
        g_hash_table_replace(times, g_memdup2(&key, sizeof key), g_memdup2(&ms, sizeof ms));
    }
    return sql_end(sql, error) ? g_steal_pointer(&times) : NULL;
}
