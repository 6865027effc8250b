/* Finds the files that a command reads. Paths are added, absolute, to a list of words. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the path of the program `name` as seen from `dir` (NULL for our own folder), or NULL. */
char *depends_find_program(const char *name, const char *dir);

/* Tells whether a script can be executed as it is. */
bool depends_is_program(const char *script);

/* Adds the files that the words of a build command name, directly or by -l. */
void depends_of_command(GPtrArray *paths, const char *const *words, const char *dir);
/* Adds the objects and libraries that the text of a script or a makefile names. */
void depends_of_linking(GPtrArray *paths, const char *text, const char *dir);
/* `paths` holds the headers that a command read. This adds the paths at which a new file would be
 * found in place of one of them. */
void depends_of_shadows(GPtrArray *paths, const char *const *words, const char *dir,
                        const char *source);
/* Adds the scripts and programs that the words of a run command name. Other files are left out,
 * since the benchmark may write them. */
void depends_of_script(GPtrArray *paths, const char *const *words, const char *dir);
/* Adds the files that match shell patterns, where a folder stands for all that is in it. A pattern
 * that matches nothing is an error. */
bool depends_of_patterns(GPtrArray *paths, const char *const *patterns, const char *dir,
                         GError **error);
/* Adds every file below `dir`, except those of version control, editors, Python's tools and
 * kbench. */
void depends_of_folder(GPtrArray *paths, const char *dir);

/* These add the files that a compiler listed, as make rules or with one path on each line. They
 * return false if it wrote no such file. */
bool depends_of_make_rules(GPtrArray *paths, const char *depfile, const char *dir);
bool depends_of_lines(GPtrArray *paths, const char *depfile, const char *dir);

/* A file of this name marks a folder as kbench's own output or cache. */
#define OWN_FOLDER_MARK ".kbench-lock"
