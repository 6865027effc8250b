/* Copies the results of a run in another history into a run of this one. Slurm tasks and imported
 * partitions both arrive this way. */
#pragma once

#include "db/writer.h"

/* How the positions of a part's points map to those of the whole run. With the first layout they
 * are the same. With the others, each part counts its own from 0. */
typedef enum { LAYOUT_SHARED, LAYOUT_INTERLEAVED, LAYOUT_BLOCKS } PartLayout;

/* Says which part of a sweep the other run is. */
typedef struct {
    int number, count;
    PartLayout layout;
} MergePart;

/* Adds what `from` has gained since it was last merged, with its builds and attempts, so merging
 * twice adds nothing. It becomes visible with the writer's next commit. `source` is only read. */
bool merge_run(Writer *writer, History *source, const Run *from, MergePart part, GError **error);

/* The rest imports whole runs from other histories. The partitions of one sweep become one run. */

typedef struct {
    History *source;
    Run *run;        /* as `source` has it */
    char *sweep_key; /* equal in all partitions of one sweep; NULL if it is not a partition */
    MergePart part;
} IncomingRun;

typedef enum { JOIN_NEW_RUN, JOIN_NEW_PART, JOIN_KNOWN } JoinOutcome;

/* Adds what the history lacks of the incoming run. Returns the id of the run that holds it, or 0. A
 * partition goes to the latest run of its sweep that lacks that part. A tag is copied unless a run
 * here already has it. It needs HISTORY_WRITE. */
int64_t history_join(History *history, const IncomingRun *incoming, JoinOutcome *joined,
                     GError **error);

/* Tells whether history_join would add this partition to a run that is already there. */
bool history_lacks_partition(History *history, const IncomingRun *incoming);
/* Returns the run that history_join would add a part to, or 0. */
int64_t history_find_joined(History *history, const IncomingRun *incoming);
