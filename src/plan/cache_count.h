/* Counts how many of a mesh's builds are in the cache already. It works in short steps, for two
 * seconds at most. The cache treats each build that is found as recently used. */
#pragma once

#include "mesh/summary.h"
#include "plan/plan.h"

typedef struct {
    PartialCount cached;
    const Plan *plan;
    MeshCursor *cursor; /* NULL once the count has ended */
    ManifestChecker *checker;
    GHashTable *seen; /* the build commands that have been looked up */
    double time_left;
} CacheCount;

/* `plan` and `mesh` must outlive the count. `plan` may be NULL. */
CacheCount *cache_count_new(const Plan *plan, const Mesh *mesh);
void cache_count_free(CacheCount *self);
/* Counts for a few milliseconds. Returns false if there was nothing left to do. */
bool cache_count_step(CacheCount *self);
