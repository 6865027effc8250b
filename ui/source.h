/* The spec that is open, and the command line that would run it. */
#pragma once

#include "core/options.h"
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
} Source;

bool source_is_named_like_spec(const char *path);

/* A spec that cannot be read is an error, but one that cannot be run is not. */
Source *source_new(GStrv paths, const Options *options, GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Frees the spec and the plan, and reads them anew. */
bool source_read(Source *source, GError **error);
/* NAME:VALUES, as --param takes it. It reads the spec anew; on an error, nothing is added. */
bool source_add_values(Source *source, const char *values, GError **error);

Mesh *source_mesh(const Source *source, GStrv terms, GError **error);
Split *source_split(const Source *source, const Mesh *mesh, GError **error);
/* The words after `kbench run`, with `terms` in place of the options' filters. */
void source_add_words(const Source *source, GStrv terms, GStrvBuilder *words);
