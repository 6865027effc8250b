/* The configs that a model chooses among: all of a small mesh, or a changing part of a large one.
 */
#pragma once

#include "mesh/sample.h"
#include "search/coding.h"

typedef struct {
    GPtrArray *points; /* NULL where one has been taken */
    GArray *codes;     /* of Code, in the same order */
    int open;          /* how many are not taken */
    bool whole;        /* the mesh has no others */
    bool in_order; /* draws found nothing new; these come only once, so take all before a refresh */

    const Coding *coding;
    MeshProbe *probe;
    MeshCursor *rest;   /* for when draws find nothing new */
    GHashTable *places; /* by point key: the index plus one */
    GHashTable *taken;  /* a set of point keys */
} Candidates;

/* `mesh` and `coding` are lent. Unless it is whole, it is empty until the first refresh. */
Candidates *candidates_new(const Mesh *mesh, const Coding *coding, uint64_t seed, GError **error);
void candidates_free(Candidates *self);

/* Replaces them with a new sample, which is empty only if the mesh is used up. */
bool candidates_refresh(Candidates *self, GError **error);
/* The index of the point that has these values, added if need be; -1 if it is taken, is no point
 * of the mesh, or finds no room. */
int candidates_admit(Candidates *self, const Point *values);
/* Admits points that differ from `point` in one parameter. */
void candidates_surround(Candidates *self, const Point *point);
/* For the caller to free. It is never a candidate again. */
Point *candidates_take(Candidates *self, int index);
