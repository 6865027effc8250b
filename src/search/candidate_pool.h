/* The configs that the Bayesian search chooses among: all of a small search space, or a changing
 * sample of a large one. */
#pragma once

#include "mesh/sample.h"
#include "search/features.h"
#include "search/search.h"

typedef struct {
    GPtrArray *points; /* NULL where one has been taken */
    GArray *encodings; /* of Encoding, in the same order */
    int available;     /* how many are not taken */
    bool complete;     /* the pool holds the whole search space */
    /* Random draws found nothing new, so these were read in mesh order. They come only once, so
     * take them all before a refresh. */
    bool in_order;

    const Features *features;
    Screen screen;
    bool any_passed;
    MeshSampler *sampler;
    MeshCursor *cursor;  /* reads the mesh in order when draws find nothing new */
    GHashTable *indices; /* from a point's key to its index plus one */
    GHashTable *taken;   /* a set of point keys */
} CandidatePool;

/* Borrows `mesh` and `features`. A pool that is not complete is empty until its first refresh. */
CandidatePool *candidate_pool_new(const Mesh *mesh, const Features *features, uint64_t seed,
                                  Screen screen, GError **error);
void candidate_pool_free(CandidatePool *self);

/* Replaces the candidates with a new sample, which is empty only if the mesh is used up. */
bool candidate_pool_refresh(CandidatePool *self, GError **error);
/* Returns the index of the point that has these values, and adds it if need be. Returns -1 if it
 * has been taken, is not in the mesh, does not pass the screen, or finds no room. */
int candidate_pool_add(CandidatePool *self, const Point *values);
/* Adds the points that differ from `point` in one parameter. */
void candidate_pool_add_neighbours(CandidatePool *self, const Point *point);
/* Removes a point for good. The caller frees it. */
Point *candidate_pool_take(CandidatePool *self, int index);
