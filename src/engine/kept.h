/* What a finished run has left that can be executed again. */
#pragma once

#include "db/history.h"
#include "engine/trial.h"
#include "plan/plan.h"
#include "results/table.h"

/* One execution's worth of a run: a point with its build. */
typedef struct {
    Trial *trial;      /* already failed, if there is nothing worth executing */
    Build *build;      /* or NULL */
    Verified verified; /* as the run found it */
    GArray *wanted;    /* of uint64_t: the point_key of each of its results that was asked for */
} KeptPoint;

typedef struct Kept Kept;

/* Fails if a script that the run executes has changed. All is lent. */
Kept *kept_new(History *history, const Table *table, const Plan *plan, GError **error);
void kept_free(Kept *kept);

/* The files that the run depended on: path to digest. */
GHashTable *kept_inputs(const Kept *kept);
/* The point that gave that row, which is then wanted; lent. Fails if its build is gone. */
KeptPoint *kept_want(Kept *kept, size_t row, GError **error);
/* How many points are wanted. */
int64_t kept_count(const Kept *kept);
bool kept_is_wanted(const KeptPoint *point, const Result *result);
