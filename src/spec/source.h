/* Resolves the paths that a spec names. */
#pragma once

#include <glib.h>

/* Returns the absolute folder that holds `path`, as seen from `work_dir`. */
char *source_folder_of(const char *path, const char *work_dir);
/* Returns `file` with $VAR, ${VAR} and $$ filled in. An unset variable is an error. */
char *source_fill_variables(const char *file, GError **error);
/* Fills in `file` and returns its absolute path. It is tried from `work_dir`, then from `dir`. */
char *source_find(const char *file, const char *work_dir, const char *dir, GError **error);
/* Returns the last part of `path` without its last two suffixes, interned: a.b.mojo gives a. */
const char *source_stem(const char *path);
