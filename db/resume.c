#include "db/resume.h"

#include <string.h>

#include "db/private.h"

GArray *history_get_outcomes(History *history, int64_t run, GError **error)
{
    g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(Outcome));
    Sql *sql = history_begin(history, SQL_READ);
    /* Beside max(), SQLite takes the other columns from the row that has it. */
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT point_key, occurrence, status, (SELECT cost FROM proposals AS p WHERE "
                  "p.run = results.run AND p.point_key = results.point_key), max(status <> 'ok'), "
                  "count(*), sum(status = 'ok'), flags "
                  "FROM results WHERE run = ? GROUP BY point_key, occurrence",
                  value_int(run));
    while (sql_next(sql, row)) {
        Outcome outcome = {{sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)},
                           STATUS_OK,
                           strstr(column_word(row, 7), FLAG_RACING) != NULL,
                           column_number(row, 3),
                           sqlite3_column_int(row, 5),
                           sqlite3_column_int(row, 6)};
        if (!status_parse(column_word(row, 2), &outcome.status))
            sql_fail_damaged(sql, "a result cannot be read");
        g_array_append_val(outcomes, outcome);
    }
    return sql_end(sql, error) ? g_steal_pointer(&outcomes) : NULL;
}

GPtrArray *history_get_attempts(History *history, int64_t run, PointRef point, GError **error)
{
    g_autoptr(GPtrArray) attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free);
    Sql *sql = history_begin(history, SQL_READ);
    attempts_read(sql, run, (int64_t)point.key, point.occurrence, attempts);
    return sql_end(sql, error) ? g_steal_pointer(&attempts) : NULL;
}

int64_t history_find_reusable(History *history, const char *reuse_key, int occurrence,
                              int64_t before, Stage *stage, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT max(run), stage FROM results INDEXED BY results_to_reuse "
                  "WHERE reuse_key = ? AND occurrence = ? AND run < ? AND status = 'ok'",
                  sql_text(reuse_key), value_int(occurrence), value_int(before));
    int64_t run = sql_next(sql, row) ? sqlite3_column_int64(row, 0) : 0;
    if (run && !stage_parse(column_word(row, 1), stage))
        sql_fail_damaged(sql, "a result cannot be read");
    return sql_end(sql, error) ? run : 0;
}
