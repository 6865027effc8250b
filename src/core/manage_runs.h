/* Tags, deletes, pauses and stops runs. Each function opens the history at `path` for writing, so
 * any thread may call it. Opening a missing history for writing creates it, so callers first look
 * their runs up in a history that is open for reading. */
#pragma once

#include "base/notes.h"
#include "db/history.h"

/* If another run has the tag, it moves, and a note says so. */
bool runs_tag(const char *path, int64_t run, const char *tag, const Notes *notes, GError **error);
/* Deletes all of `runs`, or none if one of them is live or unknown. */
bool runs_delete(const char *path, const int64_t *runs, size_t count, GError **error);
/* Asks a live run to go on, to pause or to stop, and does not wait for it. */
bool runs_request(const char *path, int64_t run, Request request, GError **error);
/* Stops a live run and waits until it has ended, or cancels the Slurm job of a run that nobody
 * follows. A note tells the outcome. */
bool runs_stop(const char *path, const Run *run, const Notes *notes, GError **error);
