/* A search's budget and bounds as they are now. A user may change both after the run has begun. */
#pragma once

#include "mesh/mesh.h"
#include "plan/run_config.h"
#include "results/run.h"

/* Returns the run's FACT_BUDGET, or `usual` if it has none. */
int bounds_budget(const Run *run, int usual);
/* Returns the terms of the run's FACT_BOUNDS, which may be none. */
GStrv bounds_terms(const Run *run);
/* Returns the part of a run's mesh that matches `terms`. */
Mesh *bounds_narrow(const Mesh *mesh, const RunConfig *config, const char *const *terms,
                    GError **error);
