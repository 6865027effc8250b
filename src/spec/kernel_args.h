/* Reads the arguments of a `kernel` section, and has the helpers that the rest of the section's
 * reader shares. */
#pragma once

#include "spec/kernel.h"
#include "spec/reader.h"

/* Returns NULL for a key with no value too. */
const Node *kernel_find_key(const Node *map, const char *key);
bool kernel_read_name(const SpecReader *reader, const Node *map, char **name, GError **error);
/* The next three accept a key or a node that is absent. */
bool kernel_read_formula(const SpecReader *reader, const Node *map, const char *key,
                         Formula *formula, GError **error);
bool kernel_read_dimensions(const SpecReader *reader, const Node *list, Formula *formulas, int most,
                            GError **error);
bool kernel_read_tolerance(const SpecReader *reader, const Node *map, Tolerance *tolerance,
                           GError **error);

/* Returns an empty list of KernelArg. */
GPtrArray *kernel_args_new(void);
/* Reads the section's `args` and `symbols`. */
bool kernel_read_args(const SpecReader *reader, const Node *section, GError **error);
/* Fails unless exactly one argument has that name. */
bool kernel_check_arg_name(const Kernel *kernel, const char *name, GError **error);
