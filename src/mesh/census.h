/* What explains a mesh beside its count: its problems, its builds, and why it is empty. All of it
 * comes from the spec alone, with no compiler and no source. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
    uint64_t count;
    bool exact; /* else there are at least that many */
} Tally;

/* Made in slices of a few ms, and in about two seconds at most. */
typedef struct {
    Tally problems, builds;
    struct CensusState *state;
} Census;

/* Both must outlive it. */
Census *census_new(const Mesh *mesh, const Split *split);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)
/* False if there was nothing left to do. An error in a rule leaves the tallies inexact. */
bool census_step(Census *census);

/* Of a mesh without points: "the rule BM > 64 removes the last 8". It takes a second at most. */
char *census_why_empty(const Mesh *mesh);
/* The same, at once, from a count by rule. */
char *census_blame(const Mesh *mesh, const MeshCount *count);
