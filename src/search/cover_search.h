/* Chooses which points to measure, over all problems, so as to find a cover: the few configs that
 * together serve the problems best. A cost is positive, and lower is better. */
#pragma once

#include "search/search.h"

typedef struct CoverSearch CoverSearch;

/* The mesh, the split and the problems are borrowed for as long as the search lasts. */
typedef struct {
    const Mesh *mesh;
    const Split *split;
    const GPtrArray *problems; /* from search_list_problems */
    int size;                  /* of the cover */
    uint64_t seed;
    Screen screen;     /* A point that does not pass is never proposed. */
    bool costs_are_ms; /* A weight then counts by its problem's time. */
} CoverRequest;

CoverSearch *cover_search_new(const CoverRequest *request, GError **error);
void cover_search_free(CoverSearch *search);

/* Reports a point's cost, which is NAN if it failed. The search need not have proposed it. */
void cover_search_observe(CoverSearch *search, const Point *point, double cost);
/* Returns the Points of the next round, which must all be observed before the next call. `budget`
 * counts all observations. A round has about `least` points or more, and none at the end. */
GPtrArray *cover_search_propose(CoverSearch *search, int budget, int least, GError **error);
