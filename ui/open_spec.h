/* The spec that is open, and the command line that would run it. */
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
void open_spec_free(OpenSpec *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenSpec, open_spec_free)

/* Frees the spec and the plan, and reads them anew. */
bool open_spec_read(OpenSpec *source, GError **error);
/* NAME:VALUES, as --param takes it. It reads the spec anew; on an error, nothing is added. */
bool open_spec_add_values(OpenSpec *source, const char *values, GError **error);

Mesh *open_spec_mesh(const OpenSpec *source, GStrv terms, GError **error);
Split *open_spec_split(const OpenSpec *source, const Mesh *mesh, GError **error);
/* Returns the config that runs the spec, with `terms` in place of the options' filters. */
RunConfig *open_spec_config(const OpenSpec *source, GStrv terms);
/* Adds the words after `kbench run` that do the same. */
void open_spec_add_words(const OpenSpec *source, GStrv terms, GPtrArray *words);
