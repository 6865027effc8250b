/* How many of a mesh's builds the cache has already. It is counted in slices, for two seconds at
 * most. A build that is found counts as used. */
#pragma once

#include "mesh/census.h"
#include "plan/plan.h"

typedef struct {
    Tally cached;
    const Plan *plan;
    MeshCursor *cursor; /* NULL once it is over */
    GHashTable *seen;   /* build commands */
    double time_left;
} Stock;

/* Both must outlive it. `plan` may be NULL. */
Stock *stock_new(const Plan *plan, const Mesh *mesh);
void stock_free(Stock *stock);
/* False if there was nothing left to do. */
bool stock_step(Stock *stock);
