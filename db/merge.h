/* Brings the results of a run in another history into a run of this one. */
#pragma once

#include "db/recorder.h"

/* How the places of a part's points lie in the whole. Each part counts its own from 0, but for the
 * first kind. */
typedef enum { DEAL_SHARED, DEAL_IN_TURN, DEAL_IN_BLOCKS } Deal;

/* Which part of a sweep the other run is. */
typedef struct {
    int number, count;
    Deal deal;
} MergePart;

/* Adds what `from` has gained since it was last merged, with its builds and attempts, so merging
 * twice adds nothing. It waits for the recorder's commit. `source` is only read. */
bool merge_run(Recorder *recorder, History *source, const Run *from, MergePart part,
               GError **error);
