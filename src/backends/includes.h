/* Finds the files that a kernel includes, for compilers that do not list them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds `source` and each file that its #include lines could lead to, beside the including file or
 * in the -I folders of `options`. Conditions are not evaluated, so it may add too many. It returns
 * false if it may have added too few, as when a macro names a header. */
bool includes_add(GPtrArray *paths, const char *source, const char *const *options);
/* Returns those files as a make rule, or NULL if they may be too few. */
char *includes_as_rule(const char *source, const char *const *options);
