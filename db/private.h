/* What the files in db/ share, and nothing outside may use. */
#pragma once

#include "db/history.h"
#include "db/sql.h"
#include "db/writer.h"

struct History {
    char *path;
    HistoryMode mode;
    Sql *sql;
    /* Set while `sql` cannot see others' commits: how the file looked when it was opened. */
    char *stamp;
    int64_t version;   /* as history_changed last saw it */
    GHashTable *alive; /* the ids (gint64 *) of the runs that were last read as live */
};

/* Returns the connection, with a transaction begun that sql_end must finish. */
Sql *history_begin(History *history, SqlAccess access);

/* Reads a run as it is stored, and its change number. If there is no such run, it returns NULL and
 * leaves the error in `sql`. */
Run *runs_read(Sql *sql, int64_t id, int64_t *change);
/* Sets the run's state to died if its writer is gone. Call it after the end of the transaction that
 * read `run`. */
void runs_check_alive(History *history, Run *run, int64_t change);
/* Returns false, and leaves the error in `sql`, if there is no such run. */
bool runs_require(Sql *sql, int64_t id);

Request request_read(Sql *sql, int64_t run);
/* Adds a point's attempts, oldest first. */
void attempts_read(Sql *sql, int64_t run, int64_t key, int occurrence, GPtrArray *attempts);
/* These return NULL if there is none with that id. */
Attempt *attempts_read_one(Sql *sql, int64_t id);
Build *builds_read(Sql *sql, int64_t id);

GHashTable *inputs_read(Sql *sql, int64_t run);
/* Copies a source's content from another history, if that has it. */
void inputs_copy_source(Sql *to, Sql *from, const char *digest);
void inputs_delete_unread_sources(Sql *sql);

/* These let another file run its own statements within a writer's transaction. */
Sql *writer_begin(Writer *writer);
bool writer_end(Writer *writer, GError **error);
int64_t writer_run(const Writer *writer);

/* A condition on `runs`: the run was not made only to be compared. */
#define SQL_IS_LISTED                                                                              \
    "NOT EXISTS (SELECT 1 FROM facts f WHERE f.run = runs.id AND f.name = '" FACT_COMPARISON "')"
