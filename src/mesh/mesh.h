/* The ordered points of a spec, made one at a time and never held as a list. */
#pragma once

#include "base/point.h"
#include "mesh/split.h"
#include "spec/spec.h"

typedef struct Mesh Mesh;

/* All is lent for the call, and all may be zero. */
typedef struct {
    GStrv filters;
    int part, parts;     /* --partition m:n */
    const Value *limits; /* by Limit; one that is missing is not known */
} MeshOptions;

/* `spec` must outlive the mesh. A mesh does not change, so threads may share it. */
Mesh *mesh_new(const Spec *spec, const MeshOptions *options, GError **error);
void mesh_free(Mesh *mesh);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mesh, mesh_free)

/* Every parameter of any group, derived ones too, in order of first use. These are the columns
 * of the mesh's filter. */
const Param *mesh_params(const Mesh *mesh, int *count);
/* The distinct values that the spec gives a parameter, before rules and filters; none if it is
 * derived. */
const Value *mesh_param_values(const Mesh *mesh, int param, int *count);
/* From `problem` or `tune` of the command line if either is given, else from the spec. */
Split *mesh_split(const Mesh *mesh, const char *const *problem, const char *const *tune,
                  GError **error);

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

/* `*point` is lent until the next call. */
MeshStep mesh_cursor_next(MeshCursor *cursor, const Point **point, GError **error);

/* A count that is made in slices of a few ms, so that it can be shown and given up. */
typedef struct {
    uint64_t points; /* so far; it stops at UINT64_MAX */
    double possible; /* what there would be with the filters but without the rules */
    double *removed; /* by each rule, of those that the rules before it let through; or NULL */
    double progress; /* 0 to 1 */
    struct MeshCountState *state;
} MeshCount;

/* `by_rule` also fills in `removed`, which may take longer. Without it, `possible` may be too high
 * under a filter on several names. Where a partition deals out points, both count all its parts. */
MeshCount *mesh_count_new(const Mesh *mesh, bool by_rule);
/* MESH_BUSY, MESH_END or MESH_FAILED. */
MeshStep mesh_count_step(MeshCount *count, GError **error);
void mesh_count_free(MeshCount *count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshCount, mesh_count_free)
