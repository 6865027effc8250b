/* What a kernel includes, for compilers that do not tell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds `source` and each file that its #include lines could lead to, beside the including file or
 * in the -I folders of `options`. Conditions are not evaluated, so it may add too many. False if it
 * could have added too few, as where a macro names a header. */
bool includes_add(GPtrArray *paths, const char *source, const char *const *options);
/* Those as a make rule; NULL if they could be too few. */
char *includes_as_rule(const char *source, const char *const *options);
