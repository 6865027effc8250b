/* The history holds every run and result, in one SQLite file. Only one thread may use a History at
 * a time. */
#pragma once

#include "results/run.h"

typedef struct History History;

typedef enum {
    /* A file that does not exist is read as an empty history until it does. None is made. */
    HISTORY_READ,
    /* The same, for another machine's file, which keeps its format however old that is. */
    HISTORY_FOREIGN,
    /* The file and its folder are made. If they cannot be written, opening fails at once. */
    HISTORY_WRITE,
    /* The same, for a file that another machine reads, and that must never be in WAL mode. */
    HISTORY_SHARE,
} HistoryMode;

/* Returns `given`, or else $KBENCH_DB, or else $XDG_DATA_HOME/kbench/history.db, made absolute. */
char *history_default_path(const char *given);

/* A file of an older format is migrated. If a reader may not change it, a temporary copy is
 * migrated instead. A file that is newer, or is not a history, is refused and left untouched. */
History *history_open(const char *path, HistoryMode mode, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* These tell whether the bytes, or the regular file at `path`, begin as a SQLite file does. */
bool history_has_magic(const void *bytes, size_t size);
bool history_is_file(const char *path);

const char *history_path(const History *history);
/* Tells whether the file that was opened has since been deleted or replaced. */
bool history_is_lost(const History *history);
/* Writes all that the history holds to a new file. This works even if it is lost. */
bool history_save_copy(History *history, const char *path, GError **error);
/* Tells whether anyone has committed since the last call, or a run that was read as live has died.
 * It costs microseconds. */
bool history_changed(History *history);

/* Returns an array of Run, oldest first. A run that is stored as live has died if nobody holds its
 * lock. */
GPtrArray *history_list_runs(History *history, GError **error);
/* Leaves out those that were made only to be compared. */
GPtrArray *history_list_main_runs(History *history, GError **error);
Run *history_get_run(History *history, int64_t id, GError **error);
/* Returns the id that a number, a tag, `last` or `last~N` stands for, or 0. NULL means `last`. */
int64_t history_find_run(History *history, const char *name, GError **error);

/* Returns an array of Worker, as the run's engine last reported them. */
GPtrArray *history_get_workers(History *history, int64_t run, GError **error);
/* Returns the run's own copy of its specs, as an array of SpecFile. */
GPtrArray *history_get_spec_files(History *history, int64_t run, GError **error);

/* These need HISTORY_WRITE. */

/* Refuses a name that history_find_run would read as something else. */
bool history_check_tag(const char *tag, GError **error);
/* A tag that another run has moves to this one, unless every point of this one has failed. */
bool history_tag_run(History *history, int64_t run, const char *tag, GError **error);

/* Sets Run.error, and makes it the run's note too. */
bool history_set_error(History *history, int64_t run, const char *message, GError **error);

typedef enum { REQUEST_RUN, REQUEST_PAUSE, REQUEST_STOP } Request;

/* Asks a live run's engine to go on, to pause or to stop. */
bool history_request(History *history, int64_t run, Request request, GError **error);
