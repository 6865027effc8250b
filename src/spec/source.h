/* The paths that a spec names. */
#pragma once

#include <glib.h>

/* The absolute folder that holds `path`. */
char *source_folder_of(const char *path);
/* `file` with $VAR, ${VAR} and $$ filled in. An unset variable is an error. */
char *source_fill_variables(const char *file, GError **error);
/* The absolute path of `file`, filled in and tried from the working directory, then from `dir`. */
char *source_find(const char *file, const char *dir, GError **error);
/* The last part of `path` without its last two suffixes, interned: a.b.mojo gives a. */
const char *source_stem(const char *path);
