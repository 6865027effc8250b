/* The data behind the Mesh view. A mesh may be too large ever to list, so its first points and its
 * counts are computed a few milliseconds at a time. The times of the spec's last run are read by a
 * background task. */
#pragma once

#include "mesh/filter.h"
#include "mesh/summary.h"
#include "plan/cache_count.h"
#include "ui/app.h"
#include "ui/open_spec.h"

/* The list of points ends after this many. */
enum { MAX_LISTED_POINTS = 100000 };

typedef struct {
    const OpenSpec *open_spec;
    GStrv terms;
    Mesh *mesh;
    Split *split;
    Filter *filter;
    GPtrArray *sorted_values; /* for each parameter, a GArray of Value */

    GPtrArray *points;  /* Point */
    MeshCursor *cursor; /* NULL once all points are listed */
    MeshSummary *summary;
    CacheCount *cache_count;

    MeshCount *count;
    MeshStep count_state;   /* stays MESH_BUSY if the count was stopped */
    double count_time_left; /* in seconds */
    char *error;            /* the error of a rule or a derived value; or NULL */
} MeshModel;

/* The model must be freed before `open_spec` is read again. */
MeshModel *mesh_model_new(const OpenSpec *open_spec, GStrv terms, GError **error);
void mesh_model_free(MeshModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshModel, mesh_model_free)

/* Returns what mesh_param_values does, in rising order. */
const Value *mesh_model_values(const MeshModel *model, int param, int *count);

/* Does a few milliseconds of work: it lists points until there are `wanted`, and it counts. Returns
 * false if there was nothing to do. */
bool mesh_model_step(MeshModel *model, size_t wanted);
/* Starts to count the cached builds again. */
void mesh_model_recount_cache(MeshModel *model);
bool mesh_model_is_counting(const MeshModel *model);
/* Stops the count, or resumes it with no time limit. */
void mesh_model_toggle_count(MeshModel *model);

/* Starts to read the last finished runs that have the open spec's name, if the history has changed
 * and no run is live. Returns whether it started. The view is refreshed when the read is done. */
bool last_run_refresh(App *app);
void last_run_forget(void);

bool last_run_has_times(void);
/* Returns the point's last time in those runs, in ms, or NAN if it has none. */
double last_run_time(const Point *point);
/* Returns the seconds that the last of them took for each point, or 0. */
double last_run_pace(void);
