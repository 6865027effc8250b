/* Tells when the files that runs were made from are saved. It compares their contents by path, so
 * it makes no difference how an editor saves, or what file system they are on. Only one thread may
 * use a SourceWatch at a time. */
#pragma once

#include "db/history.h"

typedef struct SourceWatch SourceWatch;

SourceWatch *source_watch_new(void);
void source_watch_free(SourceWatch *self);

/* Adds the specs, sources, scripts and libraries under test of a run that has its `inputs`, each as
 * the run saw it. A file that is already watched stays as it is. */
void source_watch_add_run(SourceWatch *self, History *history, const Run *run);
/* Adds a file as it is now. */
void source_watch_add(SourceWatch *self, const char *path);

/* Returns the interned path of a file that differs from how it was added or last accepted, or
 * NULL. */
const char *source_watch_find_change(SourceWatch *self);
/* Does the same once the files have stayed as they are since the call before, and accepts them. So
 * a save in several steps counts once. Call it every SOURCE_WATCH_SECONDS. */
const char *source_watch_take_save(SourceWatch *self);

#define SOURCE_WATCH_SECONDS 0.04
