/* Gets points of a mesh without enumerating it, either at random or by their values. If a partition
 * takes points in turn, these functions see all of its parts. */
#pragma once

#include "mesh/mesh.h"

/* Only one thread may use it. Its memory does not grow with the number of points. */
typedef struct MeshSampler MeshSampler;

/* `mesh` must outlive it. One seed gives the same draws on every machine. */
MeshSampler *mesh_sampler_new(const Mesh *mesh, uint64_t seed);
void mesh_sampler_free(MeshSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeshSampler, mesh_sampler_free)

/* Draws a point. Every point is equally likely, whatever was drawn before. `*point` is valid until
 * the next call. MESH_END means that it gave up: the mesh is empty, or the rules leave less than
 * about one combination in a million. */
MeshStep mesh_sampler_draw(MeshSampler *sampler, const Point **point, GError **error);
/* Estimates the number of points from the draws so far. Before the first draw it is an upper
 * bound. */
double mesh_sampler_estimate(const MeshSampler *sampler);

/* Returns the point whose axes have exactly these values, in any order, with its derived values.
 * Returns NULL if there is none, or if a rule fails on it. Derived bindings of `values` are
 * ignored. The result is valid until the next call. The time grows with the number of groups and
 * shapes. */
const Point *mesh_sampler_find(MeshSampler *sampler, const Point *values);
