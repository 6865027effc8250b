/* The project is the user's own files around a spec. This finds its folders, so that they can be
 * watched, and tells what kind of input a file is. Only one thread may use it at a time. */
#pragma once

#include "base/watch.h"
#include "results/inputs.h"
#include "spec/spec.h"

typedef struct Project Project;

/* `watch` may be NULL. It and `spec` must outlive the result. */
Project *project_new(const Spec *spec, const char *cache, Watch *watch);
void project_free(Project *project);

/* Watches the folders of the spec, of the run, of `files`, of the search paths in the environment
 * and of the git repository, with the folders below them. */
void project_watch(Project *project, const char *const *files);
/* Watches the folders that a script or a command has a path to. `folder` is where it lies. */
void project_watch_paths_in(Project *project, const char *text, size_t size, const char *folder);

/* Adds to the words each path that leads to the file through a known link, to it or to a folder. */
void project_add_links_to(const Project *project, const char *path, GPtrArray *paths);
/* Lends a script as it was when its folder was first watched, or returns NULL. */
GBytes *project_first_content(const Project *project, const char *path);

/* Tells whether the file belongs to kbench, such as a build or a spec. */
bool project_is_kbench_file(const Project *project, const char *path);
/* Returns the kind of input that a file is if an execution reads it. Code for a compiler gives
 * INPUT_SOURCE, since it is more often a build that reads it. */
InputKind project_kind_of(const Project *project, const char *path);
/* Tells whether the file lies where any process may be reading: on the PATH, or directly in a
 * folder such as /tmp or the home folder. The spec's own folder is never such a place. */
bool project_is_shared(const Project *project, const char *path);
/* Tells a script by its name or its first line. */
bool project_is_script(const char *path);
/* Returns the source of a module that Python has compiled, or else the path itself. */
char *project_source_of(const char *path);
