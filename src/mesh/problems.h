/* A mesh, problem by problem. Where a partition deals out points in turn, these see all its parts.
 */
#pragma once

#include "mesh/mesh.h"

/* The points whose problem parameters are just those of `problem`, with equal values. Its other
 * bindings are passed over, so any point of the problem will do. `mesh` must outlive the result. */
Mesh *mesh_narrow(const Mesh *mesh, const Split *split, const Point *problem);

/* The distinct problems that have a point, in the order in which they would first come if there
 * were no rules. Of each it looks only for the first point. */
typedef struct ProblemCursor ProblemCursor;

/* Both must outlive it. */
ProblemCursor *problem_cursor_new(const Mesh *mesh, const Split *split);
void problem_cursor_free(ProblemCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProblemCursor, problem_cursor_free)

/* `*problem` has the problem's parameters alone, and is lent until the next call. MESH_BUSY may
 * come at once. */
MeshStep problem_cursor_next(ProblemCursor *cursor, const Point **problem, GError **error);
