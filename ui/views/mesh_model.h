/* How many of a mesh's builds the cache has already. It is counted in slices, for two seconds at
 * most. A build that is found counts as used. */
#pragma once

#include "mesh/census.h"
#include "mesh/filter.h"
#include "plan/plan.h"
#include "ui/app.h"
#include "ui/open_spec.h"

typedef struct {
    Tally cached;
    const Plan *plan;
    MeshCursor *cursor; /* NULL once it is over */
    GHashTable *seen;   /* build commands */
    double time_left;
} CacheCount;

/* Both must outlive it. `plan` may be NULL. */
CacheCount *cache_count_new(const Plan *plan, const Mesh *mesh);
void cache_count_free(CacheCount *cache_count);
/* False if there was nothing left to do. */
bool cache_count_step(CacheCount *cache_count);

/* What is known so far of a mesh that may be too large ever to list: its first points, and its
 * count. Both are made in slices. */

/* The most points that are kept. */
enum { MAX_LISTED_POINTS = 100000 };

typedef struct {
    const OpenSpec *source;
    GStrv terms;
    Mesh *mesh;
    Split *split;
    Filter *filter;

    GPtrArray *points;  /* of Point */
    MeshCursor *cursor; /* NULL once there are no more */
    Census *census;
    CacheCount *cache_count;

    MeshCount *count;
    MeshStep counted;  /* MESH_BUSY also if the count was given up */
    double count_time; /* seconds left for it */
    char *error;       /* from a rule or a derived value; or NULL */
} MeshModel;

/* Free it before `source` is read again. */
MeshModel *mesh_model_new(const OpenSpec *source, GStrv terms, GError **error);
void mesh_model_free(MeshModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshModel, mesh_model_free)

/* A slice of listing `wanted` points, or else of counting. False if there was nothing to do. */
bool mesh_model_step(MeshModel *model, size_t wanted);
/* Counts the cached builds anew. */
void mesh_model_recount_cache(MeshModel *model);
bool mesh_model_is_counting(const MeshModel *model);
/* Gives up the count, or takes it up again with no limit on its time. */
void mesh_model_toggle_count(MeshModel *model);

/* What the last finished run of the open spec's name says of its points. */

/* Starts to read it again, if the history has changed and no run is going; says whether it did.
 * The view loads again once it is read. */
bool last_run_refresh(App *app);
void last_run_forget(void);

bool last_run_has_times(void);
/* In ms; NAN if that run has no time for the point. */
double last_run_time(const Point *point);
/* Seconds a point; or 0. */
double last_run_pace(void);
