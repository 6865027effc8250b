/* Help with typing a filter: completing its names and values, and recalling earlier ones. */
#pragma once

#include "mesh/filter.h"
#include "mesh/mesh.h"
#include "ui/app.h"

/* Key actions, for while the filter is being typed. */
void filter_input_complete(App *app, const char *key);
void filter_input_recall(App *app, const char *key);

/* Once the typing has ended: keeps the filter that is then in force, for recall. */
void filter_input_remember(const char *filter);
void filter_input_close(void);

/* A filter's terms, seen as a line of text and as a choice among a parameter's values. */

/* A line that filter_split_line reads back as `terms`, which may be NULL. */
char *filter_terms_to_line(GStrv terms);

/* Over the parameters of `mesh`. */
Filter *filter_terms_compile(const Mesh *mesh, GStrv terms, GError **error);
/* `terms`, with what they say of `param` alone replaced: it takes the values that are `chosen`, one
 * flag for each of mesh_param_values. */
GStrv filter_terms_choose(const Mesh *mesh, GStrv terms, int param, const bool *chosen);
