/* The paths that a spec names. */
#pragma once

#include <glib.h>

/* The absolute folder that holds `path`, as seen from `work_dir`. */
char *source_folder_of(const char *path, const char *work_dir);
/* `file` with $VAR, ${VAR} and $$ filled in. An unset variable is an error. */
char *source_fill_variables(const char *file, GError **error);
/* The absolute path of `file`, filled in and tried from `work_dir`, then from `dir`. */
char *source_find(const char *file, const char *work_dir, const char *dir, GError **error);
/* The last part of `path` without its last two suffixes, interned: a.b.mojo gives a. */
const char *source_stem(const char *path);
