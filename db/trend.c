#include "db/trend.h"

#include "db/private.h"

/* A result's identity, and where it was found. */
typedef struct {
    int64_t key, occurrence, part, seq;
} Sought;

/* No index leads from a point to its results. Runs of one spec give theirs in much the same order,
 * so a look nearby nearly always spares the scan of a whole run. */
enum { NEARBY = 1000 };

static bool find_step(Sql *sql, int64_t run, const Sought *sought, int64_t reach, GArray *steps)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT status, time_ms FROM results WHERE run = ? AND seq BETWEEN ? AND ? "
                  "AND point_key = ? AND occurrence = ? AND part = ?",
                  value_int(run), value_int(sought->seq - reach), value_int(sought->seq + reach),
                  value_int(sought->key), value_int(sought->occurrence), value_int(sought->part));
    if (!sql_next(sql, row))
        return false;
    TrendStep step = {.run = run, .time_ms = column_number(row, 1)};
    if (!status_parse(column_word(row, 0), &step.status))
        sql_fail_damaged(sql, "a result cannot be read");
    g_array_prepend_val(steps, step);
    return true;
}

GArray *history_get_trend(History *history, int64_t run, size_t row, int most, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(TrendStep));
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *each =
        sql_query(sql,
                  "SELECT runs.id, point_key, occurrence, part FROM results, runs WHERE run = ?1 "
                  "AND seq = ?2 "
                  "AND runs.id <= ?1 AND name = (SELECT name FROM runs WHERE id = ?1) "
                  "ORDER BY runs.id DESC LIMIT ?3",
                  value_int(run), value_int((int64_t)row), value_int(most));
    while (sql_next(sql, each)) {
        int64_t earlier = sqlite3_column_int64(each, 0);
        Sought sought = {sqlite3_column_int64(each, 1), sqlite3_column_int64(each, 2),
                         sqlite3_column_int64(each, 3), (int64_t)row};
        if (!find_step(sql, earlier, &sought, NEARBY, steps))
            find_step(sql, earlier, &sought, G_MAXUINT32, steps);
    }
    return sql_end(sql, error) ? g_steal_pointer(&steps) : NULL;
}
