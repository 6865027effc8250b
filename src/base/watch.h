/* Learns from the kernel (inotify) which files of some folders are read and written. No process is
 * altered or slowed, so it is fit for what is timed. The price is that it sees only the folders
 * that it is given, and cannot tell one process from another. Only one thread may use it at a
 * time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    WATCH_READ = 1 << 0, /* what the file held before was read */
    WATCH_WRITTEN = 1 << 1,
};

typedef struct Watch Watch;

Watch *watch_new(GError **error);
void watch_free(Watch *watch);

/* Adds the files that are directly in a folder. It returns false if the folder is already watched,
 * or cannot be. */
bool watch_add(Watch *watch, const char *folder);

typedef void WatchFunc(void *context, const char *path, unsigned uses);

/* Calls `take` for each file that was used since the last call. If it is NULL, they are dropped. */
void watch_take(Watch *watch, WatchFunc *take, void *context);
