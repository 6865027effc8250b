/* A scratch folder holds a commit's files, or what its benchmark writes, while it is measured. It
 * lies beside the default build cache and not in it, since what a build reads there is no input. */
#pragma once

#include "base/lock.h"

typedef struct {
    char *path;
    Lock *lock; /* which shows that it is in use */
} Scratch;

/* The same `name` gives the same path unless that is in use, so builds made there can be found in
 * the cache again. This also removes the folders that killed processes have left. */
Scratch *scratch_new(const char *name, GError **error);
/* Removes the folder. */
void scratch_free(Scratch *scratch);
