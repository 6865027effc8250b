/* Finds the programs and files that a spec names. Paths are added, absolute, to a list of words. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the path of the program `name` as seen from `dir` (NULL for our own folder), or NULL. */
char *depends_find_program(const char *name, const char *dir);

/* Tells whether a script can be executed as it is. */
bool depends_is_program(const char *script);

/* Adds the scripts and programs that the words of a run command name. Other files are left out,
 * since the benchmark may write them. */
void depends_of_script(GPtrArray *paths, const char *const *words, const char *dir);
/* Adds the files that match shell patterns, where a folder stands for all that is in it. A pattern
 * that matches nothing is an error. */
bool depends_of_patterns(GPtrArray *paths, const char *const *patterns, const char *dir,
                         GError **error);

/* Tells whether a file of this name belongs to version control, an editor, Python or a history. */
bool depends_is_ignored(const char *name);
/* Tells whether `name` in `parent` is an output folder or a cache of kbench. */
bool depends_is_own_folder(const char *parent, const char *name);

/* A file of this name marks a folder as kbench's own output or cache. */
#define OWN_FOLDER_MARK ".kbench-lock"
