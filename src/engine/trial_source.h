/* A source gives the trials of a run, one at a time and in the order in which they are to be tried.
 * Each source is a file named source_*.c. The source of pairs has a header of its own. */
#pragma once

#include "db/history.h"
#include "engine/trial.h"

typedef enum {
    SOURCE_TRIAL,
    SOURCE_PROBLEM_END, /* No more trials of `problem` will come. */
    SOURCE_SKIP,        /* It has passed over a point. Call again. */
    SOURCE_BUSY,        /* It has worked for a few ms with no answer. Call again soon. */
    SOURCE_WAIT,        /* It has nothing until earlier trials have their results. */
    SOURCE_END,
    SOURCE_FAILED, /* `error` says why. */
} SourceKind;

typedef struct {
    SourceKind kind;
    Trial *trial; /* The caller owns it. It may have failed or been skipped already. */
    uint64_t problem;
} SourceStep;

typedef struct TrialSource TrialSource;

typedef struct {
    /* `elapsed` is the run's time so far, in seconds. */
    SourceStep (*next)(TrialSource *source, double elapsed, GError **error);
    void (*free)(TrialSource *source);
    /* Reports a trial's costs, which are NAN for a failure. Only the first report for a point
     * is used, also after a resume. This is NULL if the source does not learn from results. */
    void (*observe)(TrialSource *source, const Trial *trial, const Costs *costs);
    /* Says that no more trials of the problem are needed. This may be NULL. */
    void (*satisfy)(TrialSource *source, uint64_t problem);
    Spent activity; /* what the time in `next` counts as */
} SourceOps;

/* This is the first member of each source's own structure. */
struct TrialSource {
    const SourceOps *ops;
    /* It means to give this many. 0 means that only the mesh limits them, and -1 that it decides as
     * it goes. */
    int64_t max_trials;
};

static inline void trial_source_free(TrialSource *source)
{
    source->ops->free(source);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrialSource, trial_source_free)

/* The trials' folders are below `output_dir`. All arguments must outlive the source. */

/* Gives every point of the mesh in order, or those that fall to this Slurm task. */
TrialSource *source_grid_new(const Plan *plan, const char *output_dir);

/* Gives each of `points`, a GPtrArray of Point. They need not be in the mesh. */
TrialSource *source_list_new(const Plan *plan, const char *output_dir, const GPtrArray *points);

/* Gives the points that a search proposes, problem by problem. `history` is read only during this
 * call, for earlier winners and for what `run` has tried before. A dry run has neither. */
TrialSource *source_search_new(const Plan *plan, const char *output_dir, const Run *run,
                               History *history, GError **error);

/* Gives the points that a search for a cover proposes, over all problems. Its arguments are those
 * of source_search_new. */
TrialSource *source_cover_new(const Plan *plan, const char *output_dir, const Run *run,
                              History *history, GError **error);

/* Gives the points of `tries`, a GPtrArray of StoredTry, that `run` has not measured. It adds the
 * keys of all their points to the set `keys`. `history` is read only during this call. */
TrialSource *source_tries_new(const Plan *plan, const char *output_dir, History *history,
                              int64_t run, const GPtrArray *tries, GHashTable *keys,
                              GError **error);

/* Turns the points of a source into trials: it numbers them, counts their occurrences and names
 * their folders. */
typedef struct TrialFactory TrialFactory;

TrialFactory *trial_factory_new(const Plan *plan, const char *output_dir);
void trial_factory_free(TrialFactory *factory);
Trial *trial_factory_make(TrialFactory *factory, const Point *point);
