/* The costs that a search for a cover chooses among. It has all problems. It has all configs of a
 * small search space, and otherwise those that were measured and a changing sample of the rest. */
#pragma once

#include <math.h>

#include "mesh/sample.h"
#include "search/features.h"
#include "search/search.h"

/* A cell is a positive cost, INFINITY after a failure, or one of these. */
#define CELL_UNTRIED (-1.0)
#define CELL_FORBIDDEN (-2.0) /* by a rule, or by the screen */

typedef struct {
    const GPtrArray *problems; /* of Point */
    double *weights;           /* by problem; NAN without one */
    Encoding *problem_encodings;
    int problem_features;
    GPtrArray *configs;       /* of Point */
    GArray *config_encodings; /* of Encoding */
    Features *features;       /* of the configs */
    GArray *cells;            /* of double, by config and then by problem */

    const Mesh *mesh;
    const Split *split;
    Screen screen;
    MeshSampler *sampler;
    GHashTable *problem_numbers, *config_numbers; /* from a key to its index plus one */
    bool complete;                                /* It has every config. */
} CoverMatrix;

/* Borrows the mesh, the split and the problems. */
CoverMatrix *cover_matrix_new(const Mesh *mesh, const Split *split, const GPtrArray *problems,
                              Screen screen, uint64_t seed, GError **error);
void cover_matrix_free(CoverMatrix *self);

static inline double cover_matrix_cell(const CoverMatrix *self, size_t cell)
{
    return g_array_index(self->cells, double, cell);
}

/* Returns the number of a config that is in the matrix. */
int cover_matrix_find_config(const CoverMatrix *self, const Point *config);
/* Returns the point of an untried cell, for the caller to free. */
Point *cover_matrix_point(CoverMatrix *self, size_t cell);
/* Sets a point's cost. A point of another problem is ignored. */
void cover_matrix_set(CoverMatrix *self, const Point *point, double cost);
/* Unless it is complete, this replaces the configs that were never measured with random ones, and
 * with neighbours of `leaders`, which are Points of configs. That renumbers the configs. */
bool cover_matrix_refresh(CoverMatrix *self, const GPtrArray *leaders, uint64_t seed,
                          GError **error);
