/* Points of a mesh without a walk through it: at random, or by their values.
 *
 * Where a partition deals out points in turn, these see all of its parts. */
#pragma once

#include "mesh/mesh.h"

/* For one thread. Its memory does not grow with the number of points. */
typedef struct MeshProbe MeshProbe;

/* `mesh` must outlive it. One seed gives the same draws on every machine. */
MeshProbe *mesh_probe_new(const Mesh *mesh, uint64_t seed);
void mesh_probe_free(MeshProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshProbe, mesh_probe_free)

/* Every point is equally likely, whatever was drawn before. `*point` is lent until the next call.
 * MESH_END means that it gave up: the mesh is empty, or under about one raw point in a million is
 * valid. */
MeshStep mesh_probe_draw(MeshProbe *probe, const Point **point, GError **error);
/* About how many points there are, by the draws so far. Before the first, an upper bound. */
double mesh_probe_estimate(const MeshProbe *probe);

/* The point whose axes have just these values, in any order, with its derived values; or NULL, also
 * if a rule fails on it. Derived bindings of `values` are passed over. The result is lent until the
 * next call. The time grows with the number of groups and shapes. */
const Point *mesh_probe_find(MeshProbe *probe, const Point *values);
