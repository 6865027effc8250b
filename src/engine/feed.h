/* The points of a run, as candidates, in the order in which they are to be tried. */
#pragma once

#include "engine/candidate.h"
#include "engine/plan.h"

typedef struct Feed Feed;

/* The candidates' folders are below `output_dir`, which is lent. */
Feed *feed_new(const Plan *plan, const char *output_dir);
void feed_free(Feed *feed);

/* With MESH_POINT, the caller owns `*candidate`. */
MeshStep feed_next(Feed *feed, Candidate **candidate, GError **error);
/* How many points the mesh has given so far. */
int64_t feed_count(const Feed *feed);
