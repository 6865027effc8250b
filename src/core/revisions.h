/* Builds a benchmark at several commits of its repository, and compares those in pairs. The user's
 * working tree, index and list of worktrees stay as they are.
 *
 * A function that fails without an error has been stopped. */
#pragma once

#include "base/git.h"
#include "core/compare.h"
#include "core/scratch.h"

/* A request borrows all that it points to. */
typedef struct {
    const char *history;     /* its path */
    const RunConfig *config; /* of a run in the working tree */
    const char *metric;      /* NULL for the objective */
    bool best;               /* Each commit is tuned, and the winners are compared. */
    double threshold;        /* 0 for the default */
    PairingLimits limits;
    const Listener *listener;
    const Notes *notes;
    Cancel *cancel;
} RevisionsRequest;

/* The benchmark as it was built from one commit, or from the working tree. */
typedef struct {
    int64_t run; /* which was made only to be compared */
    Scratch *scratch;
    RunConfig *config; /* of that run */
} Revision;

void revision_free(Revision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revision, revision_free)

typedef struct Revisions Revisions;

/* Reads the spec, and finds its repository. */
Revisions *revisions_new(const RevisionsRequest *request, GError **error);
void revisions_free(Revisions *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revisions, revisions_free)

const char *revisions_root(const Revisions *self);

/* Call this first. It shows which files the benchmark needs that no commit has. */
Revision *revisions_build_working_tree(Revisions *self, GError **error);
/* If the fault is the commit's own, as when no point of it works, `*is_broken` becomes true.
 * `is_broken` may be NULL. */
Revision *revisions_build(Revisions *self, const Commit *commit, bool *is_broken, GError **error);
/* From now on, only these rows of the table are built and compared. */
void revisions_narrow(Revisions *self, const Table *table, const GArray *rows);
ComparedRuns *revisions_compare(Revisions *self, const Revision *base, const Revision *other,
                                double threshold, GError **error);

/* Does what `kbench diff --against` asks: the commit is the base, and the working tree is new. */
ComparedRuns *revisions_compare_against(const RevisionsRequest *request, const char *revision,
                                        GError **error);

/* Makes the config measure just these Point, whatever values a commit derives from them. */
void revisions_narrow_config(RunConfig *config, const GPtrArray *points);
