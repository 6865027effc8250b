/* The files of a spec's folder that a build with `output` is given, as the run first listed them.
 * Paths are relative to the folder and begin with a slash. The folder itself is "". */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *dir;
    GPtrArray *paths;     /* of files and folders; a folder comes before all that is in it */
    GHashTable *files;    /* the set of those that are files */
    GHashTable *folders;  /* from each of the others to all the names in it */
    GHashTable *withheld; /* the set of paths that are there, but are not given */
    char *output;
    bool has_cmake, has_automake;
} ProjectFiles;

/* `output` is the spec's. */
ProjectFiles *project_files_new(const char *dir, const char *output);
void project_files_free(ProjectFiles *project);

/* Tells whether `path` is in the set, or lies in a folder that is. */
bool path_set_covers(GHashTable *set, const char *path);
