/* Brings the results of a run in another history into a run of this one. */
#pragma once

#include "db/recorder.h"

/* Which part of a sweep the other run is. */
typedef struct {
    int number, count;
    /* It numbered its points by itself, as a --partition does, rather than over the whole mesh. */
    bool numbers_alone;
} MergePart;

/* Adds what `from` has gained since it was last merged, with its builds and attempts, so merging
 * twice adds nothing. It waits for the recorder's commit. `source` is only read. */
bool merge_run(Recorder *recorder, History *source, const Run *from, MergePart part,
               GError **error);
