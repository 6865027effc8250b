#include "db/sql.h"

#include <math.h>

#include "base/cancel.h"
#include "base/error.h"
#include "base/words.h"

/* A writer holds the lock for microseconds, and an import for seconds. Ten minutes of waiting is
 * still cheaper than a run that gives up. Short sleeps of random length keep the waiting fair. */
enum { LONGEST_SLEEP_US = 2000, MOST_TRIES = 600 * 1000 };

static int wait_for_lock(G_GNUC_UNUSED void *context, int tries)
{
    if (tries >= MOST_TRIES || cancel_asked())
        return false;
    g_usleep(g_random_int_range(1, tries < 10 ? LONGEST_SLEEP_US / 10 : LONGEST_SLEEP_US));
    return true;
}

enum { STEPS_BETWEEN_CANCEL_CHECKS = 10000 };

static int is_cancelled(G_GNUC_UNUSED void *context)
{
    return cancel_asked();
}

GError **sql_error(Sql *sql)
{
    return sql->error ? NULL : &sql->error;
}

void sql_fail_damaged(Sql *sql, const char *cause)
{
    fail_input(sql_error(sql), "%s: the history is damaged: %s (name another with --db)", sql->path,
               cause);
}

static void note_failure(Sql *sql)
{
    int code = sqlite3_errcode(sql->db);
    int system = sqlite3_system_errno(sql->db);
    const char *cause = sqlite3_errmsg(sql->db);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        sql_fail_damaged(sql, cause);
    else if (code == SQLITE_BUSY)
        fail_work(sql_error(sql), "%s: another program will not let go of the history", sql->path);
    else if (system && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        fail_work(sql_error(sql), "%s: cannot use the history: %s", sql->path, g_strerror(system));
    else
        fail_work(sql_error(sql), "%s: cannot use the history: %s", sql->path, cause);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

Sql *sql_new(const char *path, const char *name, int flags)
{
    Sql *sql = g_new0(Sql, 1);
    sql->path = g_strdup(path);
    sql->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (sqlite3_open_v2(name, &sql->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        note_failure(sql);
        return sql;
    }
    sql->file = g_strdup(sqlite3_db_filename(sql->db, "main"));
    sqlite3_busy_handler(sql->db, wait_for_lock, NULL);
    sqlite3_progress_handler(sql->db, STEPS_BETWEEN_CANCEL_CHECKS, is_cancelled, NULL);
    return sql;
}

Sql *sql_new_copy(Sql *original)
{
    Sql *copy = sql_new(original->path, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    g_free(copy->file);
    copy->file = g_strdup(original->file);
    if (copy->error)
        return copy;
    sqlite3_backup *backup = sqlite3_backup_init(copy->db, "main", original->db, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    if (code != SQLITE_DONE)
        fail_work(sql_error(copy), "%s: cannot copy the history: %s", copy->path,
                  sqlite3_errstr(code));
    return copy;
}

bool sql_has_moved(Sql *sql)
{
    int moved = 0;
    sqlite3_file_control(sql->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

void sql_free(Sql *sql)
{
    if (!sql)
        return;
    g_hash_table_unref(sql->statements);
    sqlite3_close(sql->db);
    g_clear_error(&sql->error);
    g_free(sql->path);
    g_free(sql->file);
    g_free(sql);
}

bool sql_check(Sql *sql, GError **error)
{
    if (!sql->error)
        return true;
    GError *failure = sql->depth ? g_error_copy(sql->error) : g_steal_pointer(&sql->error);
    g_propagate_error(error, failure);
    return false;
}

void sql_script(Sql *sql, const char *text)
{
    if (!sql->error && sqlite3_exec(sql->db, text, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(sql);
}

void sql_script_retrying(Sql *sql, const char *text)
{
    for (int tries = 0; !sql->error; tries++) {
        int code = sqlite3_exec(sql->db, text, NULL, NULL, NULL);
        if (code == SQLITE_OK)
            return;
        if (code != SQLITE_BUSY || !wait_for_lock(NULL, tries))
            note_failure(sql);
    }
}

static sqlite3_stmt *prepare(Sql *sql, const char *text)
{
    sqlite3_stmt *query = g_hash_table_lookup(sql->statements, text);
    if (query)
        sqlite3_reset(query);
    else if (sqlite3_prepare_v3(sql->db, text, -1, SQLITE_PREPARE_PERSISTENT, &query, NULL))
        note_failure(sql);
    else
        g_hash_table_insert(sql->statements, (void *)text, query);
    return query;
}

static int bind_value(sqlite3_stmt *query, int at, Value value)
{
    switch (value.type) {
    case VALUE_BOOL:
    case VALUE_INT:
        return sqlite3_bind_int64(query, at, value.i);
    case VALUE_FLOAT:
        return sqlite3_bind_double(query, at, value.f);
    case VALUE_TEXT:
        return sqlite3_bind_text(query, at, value.text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(query, at);
    }
}

sqlite3_stmt *sql_bind(Sql *sql, const char *text, const Value *values, size_t count)
{
    sqlite3_stmt *query = sql->error ? NULL : prepare(sql, text);
    if (!query)
        return NULL;
    g_assert((size_t)sqlite3_bind_parameter_count(query) == count);
    for (size_t i = 0; i < count; i++) {
        if (bind_value(query, (int)i + 1, values[i]) != SQLITE_OK)
            note_failure(sql);
    }
    return query;
}

bool sql_next(Sql *sql, sqlite3_stmt *query)
{
    if (sql->error)
        return false;
    int code = sqlite3_step(query);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        note_failure(sql);
    sqlite3_reset(query);
    return false;
}

int64_t sql_first_integer(Sql *sql, sqlite3_stmt *query)
{
    int64_t first = sql_next(sql, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    return first;
}

int64_t sql_ask(Sql *sql, const char *text)
{
    return sql_first_integer(sql, sql_bind(sql, text, NULL, 0));
}

void sql_begin(Sql *sql, SqlAccess access)
{
    if (sql->depth++ == 0)
        sql_ask(sql, access == SQL_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

/* A query that was left before its last row would keep its snapshot open. */
static void reset_queries(Sql *sql)
{
    sqlite3_stmt *query = NULL;
    while ((query = sqlite3_next_stmt(sql->db, query))) {
        if (sqlite3_stmt_busy(query))
            sqlite3_reset(query);
    }
}

void sql_rollback(Sql *sql)
{
    sql->depth = 0;
    reset_queries(sql);
    if (!sqlite3_get_autocommit(sql->db))
        sqlite3_exec(sql->db, "ROLLBACK", NULL, NULL, NULL);
}

void sql_close(Sql *sql)
{
    if (--sql->depth == 0) {
        reset_queries(sql);
        sql_ask(sql, "COMMIT");
        if (sql->error)
            sql_rollback(sql);
    }
}

bool sql_end(Sql *sql, GError **error)
{
    sql_close(sql);
    return sql_check(sql, error);
}

const char *column_word(sqlite3_stmt *row, int column)
{
    const char *text = column_text(row, column);
    return text ? text : "";
}

char *column_copy(sqlite3_stmt *row, int column)
{
    return g_strdup(column_text(row, column));
}

double column_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

GStrv sql_texts(Sql *sql, sqlite3_stmt *query)
{
    g_autoptr(GPtrArray) texts = words_new();
    while (sql_next(sql, query))
        words_add(texts, column_word(query, 0));
    return words_finish(g_steal_pointer(&texts));
}
