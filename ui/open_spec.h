/* Holds the spec that is open, and the config that would run it. */
#pragma once

#include "core/run_options.h"
#include "plan/plan.h"

typedef struct {
    const Options *options;
    GStrv paths;
    GStrv params;  /* --param: those of the options, then those added here */
    RunConfig run; /* the options, with those two in them */

    Spec *spec; /* NULL while it is broken */
    Value limits[LIMIT_COUNT];
    Plan *plan;  /* NULL if it cannot be run as it is */
    char *error; /* why either is NULL */
} OpenSpec;

bool open_spec_is_named_like_spec(const char *path);

/* A spec that cannot be read is an error, but one that cannot be run is not. */
OpenSpec *open_spec_new(GStrv paths, const Options *options, GError **error);
/* Leaves the reading to open_spec_read, which any thread may call. `params` may be NULL. */
OpenSpec *open_spec_new_unread(GStrv paths, GStrv params, const Options *options);
void open_spec_free(OpenSpec *open_spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenSpec, open_spec_free)

/* Frees the spec and the plan, and reads them again. */
bool open_spec_read(OpenSpec *open_spec, GError **error);

Mesh *open_spec_mesh(const OpenSpec *open_spec, GStrv terms, GError **error);
Split *open_spec_split(const OpenSpec *open_spec, const Mesh *mesh, GError **error);
/* Returns the config that runs the spec, with `terms` in place of the options' filters. */
RunConfig *open_spec_config(const OpenSpec *open_spec, GStrv terms);
/* Adds the words after `kbench run` that do the same. */
void open_spec_add_words(const OpenSpec *open_spec, GStrv terms, GPtrArray *words);
