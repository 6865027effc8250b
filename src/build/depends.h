/* Finds the files that a command reads. Paths are added, absolute, to a list of words. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Where the program `name` is, from the folder `dir` (NULL for ours); NULL if nowhere. */
char *depends_find_program(const char *name, const char *dir);

/* Whether a script can be executed as it is. */
bool depends_is_program(const char *script);

/* The files that the words of a build command name, as they are or by -l. */
void depends_of_command(GPtrArray *paths, const char *const *words, const char *dir);
/* The objects and libraries that the text of a script or a makefile names. */
void depends_of_linking(GPtrArray *paths, const char *text, const char *dir);
/* Adds to `paths`, the headers that a command read, the places where a new file would be found
 * in their stead. */
void depends_of_shadows(GPtrArray *paths, const char *const *words, const char *dir,
                        const char *source);
/* The scripts and programs that the words of a run command name. Other files are left out, since
 * the benchmark may write them. */
void depends_of_script(GPtrArray *paths, const char *const *words, const char *dir);
/* The files that match shell patterns; a folder stands for all in it. A pattern that matches
 * nothing is an error. */
bool depends_of_patterns(GPtrArray *paths, const char *const *patterns, const char *dir,
                         GError **error);
/* Every file below `dir`, but none that is hidden from version control or is kbench's own. */
void depends_of_folder(GPtrArray *paths, const char *dir);

/* The files that a compiler listed: as make rules, or else a path a line. False if it left no
 * such listing. */
bool depends_of_make_rules(GPtrArray *paths, const char *listing, const char *dir);
bool depends_of_lines(GPtrArray *paths, const char *listing, const char *dir);

/* The file that marks a folder as kbench's own: its output, or its cache. */
#define INPUTS_OWN_FOLDER ".kbench-lock"
