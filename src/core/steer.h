/* Changes the budget and the bounds of a search. A live engine takes them up within moments, and
 * any other run when it is resumed. */
#pragma once

#include "db/history.h"
#include "mesh/mesh.h"
#include "plan/run_config.h"

/* The search space of a stored run. */
typedef struct {
    RunConfig *config;
    GPtrArray *spec_files;
    Spec *spec;
    Mesh *mesh;
} RunSpace;

RunSpace *run_space_load(History *history, const Run *run, GError **error);
void run_space_free(RunSpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSpace, run_space_free)

typedef struct {
    int budget;                /* configs a problem, those so far included; 0 leaves it */
    const char *const *bounds; /* terms, which replace the old ones; NULL leaves them */
} Steering;

/* Whether the run is a search that can be steered. */
bool steer_is_possible(const Run *run);
/* `path` is the history's. */
bool steer_search(const char *path, int64_t run, Steering steering, GError **error);
/* Returns text such as "budget 80 a problem, within BM>=32". */
char *steer_describe(const Run *run);
