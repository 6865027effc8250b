/* What the files of this folder share about a History. */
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

/* The connection, with a transaction begun for sql_end to finish. */
Sql *history_begin(History *history, SqlAccess access);

/* A run as it is stored, and its change number. NULL, with the error in `sql`, if there is none. */
Run *runs_read(Sql *sql, int64_t id, int64_t *change);
/* Sets the state to died if it has. Call it after the end of the transaction that read `run`. */
void runs_check_alive(History *history, Run *run, int64_t change);
/* False, with the error in `sql`, if there is no such run. */
bool runs_require(Sql *sql, int64_t id);

Request request_read(Sql *sql, int64_t run);
/* Adds a point's attempts, oldest first. */
void attempts_read(Sql *sql, int64_t run, int64_t key, int occurrence, GPtrArray *attempts);
/* NULL if there is none of that id. */
Attempt *attempts_read_one(Sql *sql, int64_t id);
Build *builds_read(Sql *sql, int64_t id);

/* For statements of one's own within a recorder's transaction. */
Sql *writer_begin(Writer *writer);
bool writer_end(Writer *writer, GError **error);
int64_t writer_run(const Writer *writer);
