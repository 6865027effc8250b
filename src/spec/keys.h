/* The top-level keys of a spec. keys.c has their table and the readers of the simple ones. A key
 * that needs more has a file of its own, whose functions are declared here. Only for src/spec. */
#pragma once

#include "spec/custom.h"
#include "spec/reader.h"

/* Reads the keys of a spec file. `earlier` holds the root Node of each spec before it, with which
 * it must agree. For a shapes file `earlier` is NULL, and only the keys of a Subspace are read. */
bool keys_read(SpecReader reader, const Node *root, const GPtrArray *earlier, GError **error);

KeyReader params_read, params_read_constants, params_read_groups, params_read_rules,
    params_read_derived;
KeyReader tuning_read_objective, tuning_read_search, tuning_read_race;
KeyReader baseline_read_key, custom_read, kernel_read, measure_read, metrics_read, pool_read,
    sweep_read;

/* Adds a custom kernel, or returns the one that has this file already. */
const Custom *custom_add_file(const SpecReader *reader, const Node *node, const char *path,
                              bool named);
/* Adds a map of parameters, with one value each, to `group`. */
bool custom_read_fixed(const SpecReader *reader, const Node *node, GArray *group, GError **error);

/* Replaces the configs of a subspace by the candidates of its pool, whose CSV text is `table`. Call
 * it after the shapes and the overrides are read, and before the overrides are applied. */
bool pool_apply(Spec *spec, Subspace *subspace, const SpecFile *table, const PoolHost *host,
                GError **error);
/* Makes one point of each group of a sweep. Call it after the overrides are applied. */
bool sweep_collapse(Spec *spec, GError **error);
/* Checks the names that the spec uses against its parameters, and may add warnings. Call it after
 * all files are read and the overrides are applied. */
bool names_check(Spec *spec, GError **error);
