/* A source tree is a folder in which executions find a run's own scripts, once the user has saved
 * others. It repeats the paths of the scripts, from / on. Every other entry of their folders is a
 * link to the real one, so data files and outputs are still the user's own. */
#pragma once

#include "build/run_inputs.h"

typedef struct SourceTree SourceTree;

/* It holds the scripts that are recorded by now. `folders` are those that executions start in. */
SourceTree *source_tree_new(RunInputs *inputs, const char *const *folders, GError **error);
void source_tree_free(SourceTree *tree);

bool source_tree_has(const SourceTree *tree, const char *path);
/* Returns the text with each absolute path of a script, or of a folder on the way to one, moved
 * into the tree. If `tree` is NULL, that is the text itself. */
char *source_tree_redirect(const SourceTree *tree, const char *text);
void source_tree_redirect_in(const SourceTree *tree, char **text);
/* Returns the place in the tree of any absolute path, or that path if `tree` is NULL. */
char *source_tree_path(const SourceTree *tree, const char *path);
/* Lends the real path that one in the tree stands for, or returns NULL if it is not in the tree. */
const char *source_tree_original(const SourceTree *tree, const char *path);

/* Links the files that have appeared in the real folders. */
void source_tree_refresh(const SourceTree *tree);
/* Moves what executions have made in the tree to the real folders. None may be under way. */
void source_tree_return_outputs(const SourceTree *tree);
