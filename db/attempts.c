#include "db/attempts.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/json_read.h"
#include "base/text.h"
#include "base/words.h"
#include "db/encode.h"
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
        !decode_metrics(column_text(row, 8), build->metrics))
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
    attempt->verified = decode_verified(row, 13);
    attempt->flags = column_copy(row, 14);
    attempt->fully_checked = sqlite3_column_int(row, 16);
    attempt->unchecked = column_copy(row, 17);
    g_auto(GStrv) reports = json_parse_texts(column_word(row, 9));
    for (GStrv report = reports; report && *report; report++)
        g_ptr_array_add(attempt->reports, g_strdup(*report));
    g_auto(GStrv) artifacts = json_parse_texts(column_word(row, 15));
    words_add_all(attempt->artifacts, (const char **)artifacts);
    if (!reports || !artifacts || !phase_parse(column_word(row, 10), &attempt->phase) ||
        !status_parse(column_word(row, 11), &attempt->status) ||
        !decode_readings(column_text(row, 12), attempt->readings))
        sql_fail_damaged(sql, "an attempt cannot be read");
    return attempt;
}

#define SELECT_ATTEMPTS                                                                            \
    "SELECT error, command, dir, out, err, device, exit_status, started, wall_ms, "                \
    "ifnull(reports, '[]'), phase, status, readings, verified, flags, ifnull(artifacts, '[]'), "   \
    "fully_checked, unchecked FROM attempts "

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

ResultLogs *history_get_logs(History *history, int64_t run, size_t row, GError **error)
{
    g_autoptr(ResultLogs) logs = g_new0(ResultLogs, 1);
    logs->attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free);
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *result =
        sql_query(sql, "SELECT build, point_key, occurrence FROM results WHERE run = ? AND seq = ?",
                  value_int(run), value_int((int64_t)row));
    if (sql_next(sql, result)) {
        logs->build = builds_read(sql, sqlite3_column_int64(result, 0));
        attempts_read(sql, run, sqlite3_column_int64(result, 1), sqlite3_column_int(result, 2),
                      logs->attempts);
    } else {
        fail_input(sql_error(sql), "%s: run %" PRId64 " has no result %zu", sql->path, run, row);
    }
    return sql_end(sql, error) ? g_steal_pointer(&logs) : NULL;
}

void result_logs_free(ResultLogs *logs)
{
    if (!logs)
        return;
    build_free(logs->build);
    g_ptr_array_unref(logs->attempts);
    g_free(logs);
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

static GStrv read_reports(Sql *sql, int64_t attempt)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT reports FROM attempts WHERE id = ?", value_int(attempt));
    return sql_next(sql, row) ? json_parse_texts(column_text(row, 0)) : NULL;
}

/* Returns the id of the attempt with the median time. Of an even number, that is the slower of the
 * middle two. */
static int64_t find_median(Sql *sql, Value run, Value key, Value occurrence, int count)
{
    return sql_integer(
        sql,
        "SELECT id FROM attempts WHERE run = ? AND point_key = ? AND occurrence = ? "
        "AND status = 'ok' AND phase IN ('sample', 'final') ORDER BY (SELECT avg(value) FROM "
        "json_each(readings, '$[0].samples')), id LIMIT 1 OFFSET ?",
        run, key, occurrence, value_int(count / 2));
}

static ExecutionSummary read_summary(Sql *sql, int64_t run, guint32 seq)
{
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT r.build, CASE WHEN NOT b.cached THEN b.wall_ms END, r.point_key, r.occurrence, "
        "total(a.wall_ms), sum(a.status = 'ok' AND a.phase IN ('sample', 'final')), "
        "max(CASE WHEN a.status = 'ok' AND a.phase IN ('sample', 'final') THEN a.id END) "
        "FROM results AS r LEFT JOIN builds AS b ON b.id = r.build LEFT JOIN attempts AS a "
        "ON a.run = r.run AND a.point_key = r.point_key AND a.occurrence = r.occurrence "
        "WHERE r.run = ? AND r.seq = ?",
        value_int(run), value_int(seq));
    if (!sql_next(sql, row))
        return (ExecutionSummary){0};
    int count = sqlite3_column_int(row, 5);
    int64_t attempt = sqlite3_column_int64(row, 6);
    if (count > 1)
        attempt = find_median(sql, value_int(run), value_int(sqlite3_column_int64(row, 2)),
                              value_int(sqlite3_column_int(row, 3)), count);
    return (ExecutionSummary){sqlite3_column_int64(row, 0), sqlite3_column_double(row, 1),
                              sqlite3_column_double(row, 4), read_reports(sql, attempt)};
}

bool history_each_execution_summary(History *history, int64_t run, const GArray *rows,
                                    ExecutionSummaryFunc *take, void *context, GError **error)
{
    g_autoptr(GError) take_error = NULL;
    Sql *sql = history_begin(history, SQL_READ);
    for (guint i = 0; i < rows->len && !take_error && !sql->error; i++) {
        ExecutionSummary summary = read_summary(sql, run, g_array_index(rows, guint32, i));
        take(context, i, &summary, &take_error);
        g_strfreev(summary.reports);
    }
    if (!sql_end(sql, error))
        return false;
    if (!take_error)
        return true;
    g_propagate_error(error, g_steal_pointer(&take_error));
    return false;
}
