#include "db/resume.h"
#include "db/encode.h"

#include <string.h>

#include "base/text.h"
#include "db/private.h"

static bool add_further_costs(Costs *costs, const char *text)
{
    g_autoptr(GArray) further = g_array_new(false, false, sizeof(double));
    if (!decode_numbers(text, further) || further->len >= MOST_OBJECTIVES)
        return false;
    for (guint i = 0; i < further->len; i++)
        costs->values[costs->count++] = g_array_index(further, double, i);
    return true;
}

GArray *history_get_outcomes(History *history, int64_t run, GError **error)
{
    g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(Outcome));
    Sql *sql = history_begin(history, SQL_READ);
    /* Beside max(), SQLite takes the other columns from the row that has it. */
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT point_key, occurrence, status, cost, max(status <> 'ok'), count(*), "
                  "sum(status = 'ok'), flags, further, violation "
                  "FROM results LEFT JOIN proposals USING (run, point_key) WHERE run = ? GROUP BY "
                  "point_key, occurrence",
                  value_int(run));
    while (sql_next(sql, row)) {
        Outcome outcome = {{sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)},
                           STATUS_OK,
                           strstr(column_word(row, 7), FLAG_RACING) != NULL,
                           {1, {column_number(row, 3)}, sqlite3_column_double(row, 9)},
                           sqlite3_column_int(row, 5),
                           sqlite3_column_int(row, 6),
                           text_has_word(column_word(row, 7), FLAG_TRIED)};
        if (!status_parse(column_word(row, 2), &outcome.status) ||
            !add_further_costs(&outcome.costs, (const char *)sqlite3_column_text(row, 8)))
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

ResultOrigin *history_get_origin(History *history, int64_t run, size_t row, GError **error)
{
    g_autoptr(ResultOrigin) origin = g_new0(ResultOrigin, 1);
    Sql *sql = history_begin(history, SQL_READ);
    /* Beside max(), SQLite takes the other columns from the row that has it. */
    sqlite3_stmt *found = sql_query(
        sql,
        "SELECT r.point_key, r.occurrence, r.build, r.reuse_key, "
        "(SELECT id FROM runs WHERE uuid = r.reused_from), a.dir, ifnull(avg(a.wall_ms), 0), "
        "max(a.id) FROM results AS r LEFT JOIN attempts AS a ON a.run = r.run AND a.point_key = "
        "r.point_key AND a.occurrence = r.occurrence AND a.phase <> 'check' "
        "WHERE r.run = ? AND r.seq = ? GROUP BY r.seq",
        value_int(run), value_int((int64_t)row));
    if (sql_next(sql, found)) {
        origin->ref = (PointRef){sqlite3_column_int64(found, 0), sqlite3_column_int(found, 1)};
        origin->build_id = sqlite3_column_int64(found, 2);
        origin->reuse_key = column_copy(found, 3);
        origin->reused_from = sqlite3_column_int64(found, 4);
        origin->dir = column_copy(found, 5);
        origin->execution_ms = sqlite3_column_double(found, 6);
        origin->build = builds_read(sql, origin->build_id);
    } else {
        sql_fail_damaged(sql, "a result is missing");
    }
    return sql_end(sql, error) ? g_steal_pointer(&origin) : NULL;
}

void result_origin_free(ResultOrigin *origin)
{
    build_free(origin->build);
    g_free(origin->reuse_key);
    g_free(origin->dir);
    g_free(origin);
}

int64_t history_find_reusable(History *history, const char *reuse_key, int occurrence,
                              int64_t before, ReusedStanding *standing, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT max(run), stage, flags FROM results INDEXED BY results_to_reuse "
                  "WHERE reuse_key = ? AND occurrence = ? AND run < ? AND status = 'ok'",
                  sql_text(reuse_key), value_int(occurrence), value_int(before));
    int64_t run = sql_next(sql, row) ? sqlite3_column_int64(row, 0) : 0;
    if (run && !stage_parse(column_word(row, 1), &standing->stage))
        sql_fail_damaged(sql, "a result cannot be read");
    standing->is_disturbed = run && text_has_word(column_text(row, 2), FLAG_BUSY);
    return sql_end(sql, error) ? run : 0;
}
