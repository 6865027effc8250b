#include "db/steering.h"

#include "base/json_read.h"
#include "db/encode.h"
#include "db/private.h"

static void stored_try_free(void *data)
{
    StoredTry *stored = data;
    g_strfreev(stored->changes);
    g_free(stored);
}

GPtrArray *stored_tries_new(void)
{
    return g_ptr_array_new_with_free_func(stored_try_free);
}

GPtrArray *history_get_tries(History *history, int64_t run, GError **error)
{
    g_autoptr(GPtrArray) tries = stored_tries_new();
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row = sql_query(
        sql, "SELECT id, base, changes FROM tries WHERE run = ? ORDER BY id", value_int(run));
    while (sql_next(sql, row)) {
        StoredTry stored = {sqlite3_column_int64(row, 0), (size_t)sqlite3_column_int64(row, 1),
                            json_parse_texts(column_word(row, 2))};
        if (!stored.changes)
            sql_fail_damaged(sql, "a try cannot be read");
        g_ptr_array_add(tries, g_memdup2(&stored, sizeof stored));
    }
    return sql_end(sql, error) ? g_steal_pointer(&tries) : NULL;
}

char *history_steering_key(History *history, int64_t run)
{
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *rows =
        sql_query(sql,
                  "SELECT id FROM tries WHERE run = ?1 UNION ALL SELECT name || value FROM facts "
                  "WHERE run = ?1 AND name IN ('" FACT_BUDGET "', '" FACT_BOUNDS "') ORDER BY 1",
                  value_int(run));
    g_auto(GStrv) parts = sql_texts(sql, rows);
    return sql_end(sql, NULL) ? g_strjoinv("\n", parts) : NULL;
}

bool history_add_tries(History *history, int64_t run, GPtrArray *tries, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    Sql *sql = history_begin(history, SQL_WRITE);
    runs_require(sql, run);
    for (guint i = 0; i < tries->len; i++) {
        StoredTry *stored = tries->pdata[i];
        sql_run(sql, "INSERT INTO tries (run, base, changes) VALUES (?, ?, ?)", value_int(run),
                value_int((int64_t)stored->base), encode_strv(buffer, stored->changes));
        stored->id = sqlite3_last_insert_rowid(sql->db);
    }
    return sql_end(sql, error);
}

bool history_remove_tries(History *history, const GPtrArray *tries, GError **error)
{
    Sql *sql = history_begin(history, SQL_WRITE);
    for (guint i = 0; i < tries->len; i++)
        sql_run(sql, "DELETE FROM tries WHERE id = ?",
                value_int(((const StoredTry *)tries->pdata[i])->id));
    return sql_end(sql, error);
}

static void change_fact(Sql *sql, int64_t run, const char *name, const char *text)
{
    if (text && *text)
        sql_run(sql, "REPLACE INTO facts (run, name, value) VALUES (?, ?, ?)", value_int(run),
                sql_text(name), sql_text(text));
    else if (text)
        sql_run(sql, "DELETE FROM facts WHERE run = ? AND name = ?", value_int(run),
                sql_text(name));
}

/* A live run's change number belongs to its engine, which raises it ten times a second. */
bool history_steer(History *history, int64_t run, const char *budget, const char *bounds,
                   GError **error)
{
    Sql *sql = history_begin(history, SQL_WRITE);
    g_autoptr(Run) found = runs_require(sql, run) ? history_get_run(history, run, NULL) : NULL;
    change_fact(sql, run, FACT_BUDGET, budget);
    change_fact(sql, run, FACT_BOUNDS, bounds);
    if (found && !run_state_is_live(found->state))
        sql_run(sql, "UPDATE runs SET change = change + 1 WHERE id = ?", value_int(run));
    return sql_end(sql, error);
}
