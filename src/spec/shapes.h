/* The files of --shapes that are tables, and the check of those that are specs. */
#pragma once

#include "spec/space.h"

bool shapes_are_table(const SpecFile *file);
bool shapes_read_table(Spec *spec, Subspace *subspace, const SpecFile *file, GError **error);

/* Fails if the shapes have a name such as m, and so would leave the spec's M as it is. */
bool shapes_check_names(const Spec *spec, const Subspace *shapes, const char *path, GError **error);
/* Warns if the shapes leave the spec's own problem as it is, and the spec knows none of their
 * names.
 */
void shapes_warn_if_foreign(Spec *spec, const Subspace *shapes, const char *path);
