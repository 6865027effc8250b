/* A task's history is read only through a copy. A shared file system may have locks that hold on
 * one node alone, as Lustre with localflock does. SQLite would then take a write under way for one
 * that has crashed, and undo it. */
#pragma once

#include "db/history.h"

/* Copies the history at `path` into the empty `folder`, and opens the copy. It returns NULL with no
 * error if there is none, if it is still as `*stamp` says, or if a live task is writing to it.
 * Otherwise `*stamp` is replaced. */
History *task_copy_open(const char *path, bool is_live, const char *folder, char **stamp,
                        GError **error);
