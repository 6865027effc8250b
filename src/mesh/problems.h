/* Takes a mesh problem by problem. If a partition takes points in turn, these functions see all of
 * its parts. */
#pragma once

#include "mesh/mesh.h"

/* Returns the mesh of the points whose problem parameters are exactly those of `problem`, with
 * equal values. Other bindings of `problem` are ignored, so any point of the problem will do.
 * `mesh` must outlive the result. */
Mesh *mesh_narrow(const Mesh *mesh, const Split *split, const Point *problem);

/* A ProblemCursor lists the distinct problems that have a point, in the order in which they would
 * first come if there were no rules. It looks only for the first point of each. */
typedef struct ProblemCursor ProblemCursor;

/* `mesh` and `split` must outlive the cursor. */
ProblemCursor *problem_cursor_new(const Mesh *mesh, const Split *split);
void problem_cursor_free(ProblemCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProblemCursor, problem_cursor_free)

/* `*problem` has only the problem's parameters, and is valid until the next call. MESH_BUSY may
 * come at once. */
MeshStep problem_cursor_next(ProblemCursor *cursor, const Point **problem, GError **error);
