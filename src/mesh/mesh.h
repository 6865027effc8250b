/* A mesh is the search space of a spec: its points, in order. They are enumerated one at a time and
 * never held as a list.
 *
 * mesh.c lays a mesh out, enumerate.c lists and counts its points, and sample.c draws them at
 * random. */
#pragma once

#include "base/point.h"
#include "mesh/split.h"
#include "spec/spec.h"

typedef struct Mesh Mesh;

/* Every member may be zero, and need only last for the call. */
typedef struct {
    GStrv filters;
    int part, parts;     /* --partition m:n */
    const Value *limits; /* by Limit; one that is missing is not known */
} MeshOptions;

/* `spec` must outlive the mesh. A mesh does not change, so threads may share it. */
Mesh *mesh_new(const Spec *spec, const MeshOptions *options, GError **error);
void mesh_free(Mesh *mesh);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mesh, mesh_free)

/* Returns the parameters of all groups, derived ones too, in order of first use. These are the
 * columns of the mesh's filter. */
const Param *mesh_params(const Mesh *mesh, int *count);
/* Returns the distinct values that the spec gives a parameter, before rules and filters. A derived
 * parameter has none. */
const Value *mesh_param_values(const Mesh *mesh, int param, int *count);
/* Splits the parameters by the command line's `problem` or `tune` if either is given, and otherwise
 * by the spec's. */
Split *mesh_split(const Mesh *mesh, const char *const *problem, const char *const *tune,
                  GError **error);

const Spec *mesh_spec(const Mesh *mesh);
/* Returns the limits that the mesh was made with, by Limit. */
const Value *mesh_limits(const Mesh *mesh);

int mesh_rule_count(const Mesh *mesh);
const char *mesh_rule_source(const Mesh *mesh, int rule);

typedef struct MeshCursor MeshCursor;

typedef enum {
    MESH_POINT,
    MESH_BUSY, /* a few ms have gone by without an answer; call again */
    MESH_END,
    MESH_FAILED, /* a rule or a derived value has an error; `error` names it and the point */
} MeshStep;

MeshCursor *mesh_cursor_new(const Mesh *mesh);
void mesh_cursor_free(MeshCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshCursor, mesh_cursor_free)

/* `*point` is valid until the next call. */
MeshStep mesh_cursor_next(MeshCursor *cursor, const Point **point, GError **error);

/* A MeshCount counts the points in slices of a few ms, so that its progress can be shown and it can
 * be abandoned. */
typedef struct {
    uint64_t points; /* so far; it stops at UINT64_MAX */
    double possible; /* what there would be with the filters but without the rules */
    double *removed; /* by each rule, of those that the rules before it let through; or NULL */
    double progress; /* 0 to 1 */
    struct MeshCountState *state;
} MeshCount;

/* `by_rule` also fills in `removed`, which may take longer. Without it, `possible` may be too high
 * under a filter on several names. If a partition takes points in turn, `possible` and `removed`
 * cover all its parts. */
MeshCount *mesh_count_new(const Mesh *mesh, bool by_rule);
/* Counts for one slice, and returns MESH_BUSY, MESH_END or MESH_FAILED. */
MeshStep mesh_count_step(MeshCount *count, GError **error);
void mesh_count_free(MeshCount *count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshCount, mesh_count_free)
