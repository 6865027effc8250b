/* A connection to SQLite, for the other files of this folder alone.
 *
 * The first error sticks: what follows it does nothing and finds no rows, until sql_end or
 * sql_check hands the error over. So a job is a plain list of statements, with one check. */
#pragma once

#include <sqlite3.h>

#include "base/value.h"

typedef struct {
    sqlite3 *db;
    char *path; /* for messages */
    char *file; /* the path with its links resolved, so that it is the same for every user */
    GHashTable *statements; /* prepared, by the address of their text */
    GError *error;
    int depth;  /* of sql_begin */
    bool batch; /* recorders commit into an outer transaction */
} Sql;

/* `name` and `flags` are sqlite3_open_v2's. Never NULL: a failure sticks like any other. */
Sql *sql_new(const char *path, const char *name, int flags);
/* Returns a connection to a private, temporary copy. Never NULL. */
Sql *sql_new_copy(Sql *original);
void sql_free(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)

/* False if there has been an error, which is then forgotten unless a transaction is open. */
bool sql_check(Sql *sql, GError **error);
/* For fail_input and fail_work: where an error of ours goes, or NULL if one is there already. */
GError **sql_error(Sql *sql);
void sql_fail_damaged(Sql *sql, const char *cause);

typedef enum { SQL_READ, SQL_WRITE } SqlAccess;

/* A transaction, or a part of the one that is open. A write waits for its turn here. */
void sql_begin(Sql *sql, SqlAccess access);
/* Commits, or after an error rolls back. */
void sql_close(Sql *sql);
/* sql_close and sql_check. */
bool sql_end(Sql *sql, GError **error);
/* Gives up the open transaction. */
void sql_rollback(Sql *sql);

/* Any number of statements, outside the cache. */
void sql_script(Sql *sql, const char *text);
/* As sql_script, for one that SQLite refuses at once while others are at work. */
void sql_script_patiently(Sql *sql, const char *text);

/* In these, `text` is a constant, and the arguments are Values that stay valid while it runs. */
#define SQL_VALUES(...)                                                                            \
    (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)
/* A statement for sql_next. */
#define sql_query(sql, text, ...) sql_bind(sql, text, SQL_VALUES(__VA_ARGS__))
/* Runs a statement that gives no rows. */
#define sql_run(sql, text, ...) ((void)sql_next(sql, sql_query(sql, text, __VA_ARGS__)))
/* The first column of the first row, or 0. */
#define sql_integer(sql, text, ...) sql_first_integer(sql, sql_query(sql, text, __VA_ARGS__))

sqlite3_stmt *sql_bind(Sql *sql, const char *text, const Value *values, size_t count);
/* True if there is another row. */
bool sql_next(Sql *sql, sqlite3_stmt *query);
int64_t sql_first_integer(Sql *sql, sqlite3_stmt *query);
/* The first column of every row. */
GStrv sql_texts(Sql *sql, sqlite3_stmt *query);
/* As sql_integer, for a statement with no arguments. */
int64_t sql_ask(Sql *sql, const char *text);

/* Lends `text`, which may be NULL, without interning it. */
static inline Value sql_text(const char *text)
{
    return text ? (Value){.type = VALUE_TEXT, .text = text} : value_none();
}

/* NULL for 0. */
static inline Value sql_id(int64_t id)
{
    return id ? value_int(id) : value_none();
}

/* Lent until the next row; may be NULL. */
static inline const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

/* As column_text, with "" for NULL. */
const char *column_word(sqlite3_stmt *row, int column);
char *column_copy(sqlite3_stmt *row, int column);
/* NAN for NULL, which is how SQLite stores it. */
double column_number(sqlite3_stmt *row, int column);
