/* A build with `output` runs in a work tree, which is a copy of the spec's folder in the cache. A
 * run keeps a few trees, and cleans one for each build. */
#pragma once

#include "base/cancel.h"
#include "build/inputs.h"
#include "build/run_inputs.h"
#include "spec/spec.h"

typedef struct WorkTrees WorkTrees;
typedef struct WorkTree WorkTree;

/* Nothing is read or written until a tree is taken. The arguments must outlive the trees. */
WorkTrees *work_trees_new(const Spec *spec, const char *cache, Digests *digests);
/* Removes the trees too. */
void work_trees_free(WorkTrees *trees);

/* Returns a tree that is ready for a build, with the sources as the run knows them. It may wait for
 * one, and returns NULL with no error if `cancel` fires. Any thread may call this. */
WorkTree *work_tree_take(WorkTrees *trees, RunInputs *sources, const Cancel *cancel,
                         GError **error);
void work_tree_give_back(WorkTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkTree, work_tree_give_back)

/* Returns its real path. */
const char *work_tree_path(const WorkTree *tree);
/* Adds the variables that the build must get. */
void work_tree_add_variables(const WorkTree *tree, GPtrArray *env);
/* Call this for each file that the build opens for reading. */
void work_tree_note_read(WorkTree *tree, const char *path, pid_t thread);

typedef struct {
    const Observation *seen;
    const char *log;
    double started, wall_ms; /* `started` is a time of clock_calendar */
    bool is_conclusive;      /* it made its output, or a compiler refused the code */
} TreeBuild;

/* Adds what the build depends on within the tree, by the paths of the spec's folder. Returns false
 * if a leftover may have shaped the build, which must then be done again in another taken tree. */
bool work_tree_finish(WorkTree *tree, const TreeBuild *build, BuildInputs *inputs);

/* Copies the output, and what running it needs, to `folder`/tree. */
bool work_tree_keep(const WorkTree *tree, const char *folder, GError **error);
