/* The history: every run and result, in one SQLite file. One thread uses a History at a time. */
#pragma once

#include "results/run.h"

typedef struct History History;

typedef enum {
    HISTORY_READ, /* a file that does not exist is an empty history until it does; none is made */
    HISTORY_FOREIGN, /* The same, for another machine's file: it keeps its format, however old. */
    HISTORY_WRITE, /* makes the file and its folder, and fails at once if they cannot be written */
    HISTORY_SHARE, /* as that, for a file that another machine reads: never in WAL mode */
} HistoryMode;

/* `given`, else $KBENCH_DB, else $XDG_DATA_HOME/kbench/history.db; absolute. */
char *history_default_path(const char *given);

/* A newer file, or one that is not ours, is refused untouched. */
History *history_open(const char *path, HistoryMode mode, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Whether these are the first bytes of a SQLite file, or that is a regular file that has them. */
bool history_has_magic(const void *bytes, size_t size);
bool history_is_file(const char *path);

const char *history_path(const History *history);
/* True if anyone has committed since the last call, or a run that was read as live has died. It
 * costs microseconds. */
bool history_changed(History *history);

/* Of Run, oldest first. A run that is stored as live, but whose lock nobody holds, has died. */
GPtrArray *history_list_runs(History *history, GError **error);
Run *history_get_run(History *history, int64_t id, GError **error);
/* The id that a number, a tag, `last` or `last~N` stands for, or 0. NULL means `last`. */
int64_t history_find_run(History *history, const char *name, GError **error);

/* Of Worker, as the run's engine last reported them. */
GPtrArray *history_get_workers(History *history, int64_t run, GError **error);
/* Of SpecFile: the run's own copy of its specs. */
GPtrArray *history_get_spec_files(History *history, int64_t run, GError **error);

/* These need HISTORY_WRITE. */

/* Refuses a name that history_find_run would read as something else. */
bool history_check_tag(const char *tag, GError **error);
/* A tag that another run has moves to this one. */
bool history_tag_run(History *history, int64_t run, const char *tag, GError **error);

/* Sets Run.error, and makes it the run's note too. */
bool history_set_error(History *history, int64_t run, const char *message, GError **error);

typedef enum { REQUEST_RUN, REQUEST_PAUSE, REQUEST_STOP } Request;

/* Asks a live run's engine to go on, to pause or to stop. */
bool history_request(History *history, int64_t run, Request request, GError **error);
