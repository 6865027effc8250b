/* The values of one parameter: a GArray of Value, in the order given and with none twice. */
#pragma once

#include "spec/yaml_tree.h"

enum { VALUES_MAX = 1000000 };

GArray *values_new(void);
GArray *values_of_one(Value value);
/* Drops each value that equals an earlier one. */
void values_drop_repeats(GArray *values);
/* Returns the values of `first`, and then the new ones of `second`. */
GArray *values_join(const GArray *first, const GArray *second, GError **error);

/* Reads values from a spec. Lists are flattened, and their strings are evaluated if all of them can
 * be. */
GArray *values_from_node(const Node *node, GError **error);
/* Reads values from the command line: one expression, or else a comma list whose items are read one
 * by one. */
GArray *values_from_option(const char *text, GError **error);
/* Works like value_from_cell, but takes true and false in any letter case. */
Value values_read_word(const char *word);
