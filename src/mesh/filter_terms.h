/* Builds and edits the terms of a filter, for a front end that changes one on the user's behalf. */
#pragma once

#include "mesh/filter.h"
#include "mesh/mesh.h"

/* Returns a line that filter_split_line parses back into `terms`, which may be NULL. */
char *filter_terms_to_line(GStrv terms);
/* Compiles `terms` into a filter over the parameters of `mesh`. */
Filter *filter_terms_compile(const Mesh *mesh, GStrv terms, GError **error);

/* Returns a copy of `terms` in which `param` takes exactly the `chosen` values. The terms that are
 * about `param` alone are replaced. `chosen` has one flag for each of mesh_param_values. */
GStrv filter_terms_choose(const Mesh *mesh, GStrv terms, int param, const bool *chosen);
/* Returns a copy of `terms` in which `binding`, a NAME=VALUE, replaces any list of NAME's values.
 */
GStrv filter_terms_bind(GStrv terms, const char *binding);
