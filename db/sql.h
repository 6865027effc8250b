/* A connection to SQLite, for use only within this folder.
 *
 * The first error is kept, and later calls do nothing and find no rows until sql_end or sql_check
 * returns it. So a function can be a plain list of statements, with one check at the end. */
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
    bool batch; /* Writers commit into an outer transaction. */
} Sql;

/* `name` and `flags` go to sqlite3_open_v2. It never returns NULL: a failure is kept like any
 * other. */
Sql *sql_new(const char *path, const char *name, int flags);
/* Returns a connection to a private, temporary copy of the database. It never returns NULL. */
Sql *sql_new_copy(Sql *original);
void sql_free(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)

/* Tells whether the file's path now names another file, or none. */
bool sql_has_moved(Sql *sql);

/* Returns false if there has been an error, which is then forgotten unless a transaction is open.
 */
bool sql_check(Sql *sql, GError **error);
/* Returns where fail_input or fail_work should put an error, or NULL if one is there already. */
GError **sql_error(Sql *sql);
void sql_fail_damaged(Sql *sql, const char *cause);

typedef enum { SQL_READ, SQL_WRITE } SqlAccess;

/* Begins a transaction, or joins the one that is open. A write waits here for the lock. */
void sql_begin(Sql *sql, SqlAccess access);
/* Commits, or rolls back if there has been an error. */
void sql_close(Sql *sql);
/* Calls sql_close, and then sql_check. */
bool sql_end(Sql *sql, GError **error);
/* Abandons the open transaction. */
void sql_rollback(Sql *sql);

/* Runs any number of statements, without caching them. */
void sql_script(Sql *sql, const char *text);
/* Does the same for a statement that SQLite refuses, without waiting, while others hold a lock. */
void sql_script_retrying(Sql *sql, const char *text);

/* In these, `text` is a constant, and the arguments are Values that stay valid while it runs. */
#define SQL_VALUES(...)                                                                            \
    (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)
/* Returns a statement for sql_next. */
#define sql_query(sql, text, ...) sql_bind(sql, text, SQL_VALUES(__VA_ARGS__))
/* Runs a statement that gives no rows. */
#define sql_run(sql, text, ...) ((void)sql_next(sql, sql_query(sql, text, __VA_ARGS__)))
/* Returns the first column of the first row, or 0. */
#define sql_integer(sql, text, ...) sql_first_integer(sql, sql_query(sql, text, __VA_ARGS__))

sqlite3_stmt *sql_bind(Sql *sql, const char *text, const Value *values, size_t count);
/* Steps to the next row, and returns false if there is none. */
bool sql_next(Sql *sql, sqlite3_stmt *query);
int64_t sql_first_integer(Sql *sql, sqlite3_stmt *query);
/* Returns the first column of every row. */
GStrv sql_texts(Sql *sql, sqlite3_stmt *query);
/* This is sql_integer for a statement with no arguments. */
int64_t sql_ask(Sql *sql, const char *text);

/* Lends `text`, which may be NULL, without interning it. */
static inline Value sql_text(const char *text)
{
    return text ? (Value){.type = VALUE_TEXT, .text = text} : value_none();
}

/* An id of 0 is stored as NULL. */
static inline Value sql_id(int64_t id)
{
    return id ? value_int(id) : value_none();
}

/* The text is valid until the next row, and may be NULL. */
static inline const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

/* This is column_text with "" in place of NULL. */
const char *column_word(sqlite3_stmt *row, int column);
char *column_copy(sqlite3_stmt *row, int column);
/* Returns NAN for NULL, which is how SQLite stores a NaN. */
double column_number(sqlite3_stmt *row, int column);
