/* The configs that a model chooses among: all of a small mesh, or a changing part of a large one.
 */
#pragma once

#include "mesh/sample.h"
#include "search/features.h"

typedef struct {
    GPtrArray *points; /* NULL where one has been taken */
    GArray *codes;     /* of Encoding, in the same order */
    int open;          /* how many are not taken */
    bool whole;        /* the mesh has no others */
    bool in_order; /* draws found nothing new; these come only once, so take all before a refresh */

    const Features *features;
    MeshProbe *probe;
    MeshCursor *rest;   /* for when draws find nothing new */
    GHashTable *places; /* by point key: the index plus one */
    GHashTable *taken;  /* a set of point keys */
} CandidatePool;

/* `mesh` and `coding` are lent. Unless it is whole, it is empty until the first refresh. */
CandidatePool *candidate_pool_new(const Mesh *mesh, const Features *features, uint64_t seed,
                                  GError **error);
void candidate_pool_free(CandidatePool *self);

/* Replaces them with a new sample, which is empty only if the mesh is used up. */
bool candidate_pool_refresh(CandidatePool *self, GError **error);
/* The index of the point that has these values, added if need be; -1 if it is taken, is no point
 * of the mesh, or finds no room. */
int candidate_pool_admit(CandidatePool *self, const Point *values);
/* Admits points that differ from `point` in one parameter. */
void candidate_pool_surround(CandidatePool *self, const Point *point);
/* For the caller to free. It is never a candidate again. */
Point *candidate_pool_take(CandidatePool *self, int index);
