#include "db/receipts.h"

#include "base/json.h"
#include "db/private.h"

static GStrv read_reports(Sql *sql, int64_t attempt)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT reports FROM attempts WHERE id = ?", value_int(attempt));
    return sql_next(sql, row) ? json_parse_texts(column_text(row, 0)) : NULL;
}

/* Of an even number, the slower of the middle two. */
static int64_t find_median(Sql *sql, Value run, Value key, Value occurrence, int count)
{
    return sql_integer(sql,
                       "SELECT id FROM attempts WHERE run = ? AND point_key = ? AND occurrence = ? "
                       "AND status = 'ok' AND phase != 'warm-up' ORDER BY (SELECT avg(value) FROM "
                       "json_each(readings, '$[0].samples')), id LIMIT 1 OFFSET ?",
                       run, key, occurrence, value_int(count / 2));
}

static Receipt read_receipt(Sql *sql, int64_t run, guint32 seq)
{
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT r.build, CASE WHEN NOT b.cached THEN b.wall_ms END, r.point_key, r.occurrence, "
        "total(a.wall_ms), sum(a.status = 'ok' AND a.phase != 'warm-up'), "
        "max(CASE WHEN a.status = 'ok' AND a.phase != 'warm-up' THEN a.id END) "
        "FROM results AS r LEFT JOIN builds AS b ON b.id = r.build LEFT JOIN attempts AS a "
        "ON a.run = r.run AND a.point_key = r.point_key AND a.occurrence = r.occurrence "
        "WHERE r.run = ? AND r.seq = ?",
        value_int(run), value_int(seq));
    if (!sql_next(sql, row))
        return (Receipt){0};
    int count = sqlite3_column_int(row, 5);
    int64_t attempt = sqlite3_column_int64(row, 6);
    if (count > 1)
        attempt = find_median(sql, value_int(run), value_int(sqlite3_column_int64(row, 2)),
                              value_int(sqlite3_column_int(row, 3)), count);
    return (Receipt){sqlite3_column_int64(row, 0), sqlite3_column_double(row, 1),
                     sqlite3_column_double(row, 4), read_reports(sql, attempt)};
}

bool history_each_receipt(History *history, int64_t run, const GArray *rows, ReceiptFunc *take,
                          void *context, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    Sql *sql = history_begin(history, SQL_READ);
    for (guint i = 0; i < rows->len && !refusal && !sql->error; i++) {
        Receipt receipt = read_receipt(sql, run, g_array_index(rows, guint32, i));
        take(context, i, &receipt, &refusal);
        g_strfreev(receipt.reports);
    }
    if (!sql_end(sql, error))
        return false;
    if (!refusal)
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}
