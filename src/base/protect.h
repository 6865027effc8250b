/* Keeps a command from writing its output over a history, or over a file that it reads. Any thread
 * may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Notes a file that this process reads. */
void protect_input(const char *path);
/* Notes a spec or a source of a run that this process reads. */
void protect_run_file(const char *path);
/* Notes a history that this process uses, which need not exist yet. */
void protect_history(const char *path);
/* Tells whether the path is any database, or one of its side files. */
bool protect_is_history(const char *path);

/* Fails if `path` is another name for an input or a run's file, or is such a history. */
bool protect_check(const char *path, GError **error);
