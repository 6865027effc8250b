/* What a kernel includes, for compilers that do not tell. */
#pragma once

#include <glib.h>

/* A make rule that names `source` and each file that its #include lines could lead to, beside the
 * including file or in the -I folders of `options`. Conditions are not evaluated, so it may name
 * too many. NULL if it could name too few, as where a macro names a header. */
char *includes_as_rule(const char *source, const char *const *options);
