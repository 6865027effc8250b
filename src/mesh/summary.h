/* Summarises a mesh beyond its number of points: how many problems and builds it has, and why it is
 * empty. All of this comes from the spec alone, with no compiler and no source. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
    uint64_t count;
    bool exact; /* else there are at least that many */
} PartialCount;

/* The counts are made in slices of a few ms, and take about two seconds at most. */
typedef struct {
    PartialCount problems, builds;
    struct MeshSummaryState *state;
} MeshSummary;

/* `mesh` and `split` must outlive the result. */
MeshSummary *mesh_summary_new(const Mesh *mesh, const Split *split);
void mesh_summary_free(MeshSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshSummary, mesh_summary_free)
/* Counts for one slice. Returns false if there was nothing left to do. An error in a rule leaves
 * the counts inexact. */
bool mesh_summary_step(MeshSummary *summary);

/* Says why a mesh has no points, such as "the rule BM > 64 removes the last 8". It takes a second
 * at most. */
char *mesh_why_empty(const Mesh *mesh);
/* Says the same without delay, from a MeshCount that was made by rule. */
char *mesh_why_empty_from_count(const Mesh *mesh, const MeshCount *count);
