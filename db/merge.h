/* Brings the results of a run in another history into a run of this one. */
#pragma once

#include "db/writer.h"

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
bool merge_run(Writer *writer, History *source, const Run *from, MergePart part, GError **error);

/* Copies runs from other histories. The partitions of one sweep become one run. */

typedef struct {
    History *source;
    Run *run;        /* as `source` has it */
    char *sweep_key; /* equal in all partitions of one sweep; NULL if it is not a partition */
    MergePart part;
} Arrival;

typedef enum { JOIN_NEW_RUN, JOIN_NEW_PART, JOIN_KNOWN } Joined;

/* Adds what the history lacks of the arrival, and gives the id of the run that holds it, or 0. A
 * partition goes to the latest run of its sweep that lacks that part. A tag is brought along unless
 * a run here has it. Needs HISTORY_WRITE. */
int64_t history_join(History *history, const Arrival *arrival, Joined *joined, GError **error);

/* Whether history_join would add this partition to a run that is already there. */
bool history_awaits(History *history, const Arrival *arrival);
