/* A filter's terms, seen as a line of text and as a choice among a parameter's values. */
#pragma once

#include "mesh/filter.h"
#include "mesh/mesh.h"

/* A line that filter_split_line reads back as `terms`, which may be NULL. */
char *terms_to_line(GStrv terms);

/* Over the parameters of `mesh`. */
Filter *terms_compile(const Mesh *mesh, GStrv terms, GError **error);
/* `terms`, with what they say of `param` alone replaced: it takes the values that are `chosen`, one
 * flag for each of mesh_param_values. */
GStrv terms_choose(const Mesh *mesh, GStrv terms, int param, const bool *chosen);
