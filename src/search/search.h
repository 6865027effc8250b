/* Chooses which configs of one problem to try. A cost is positive, and lower is better. */
#pragma once

#include "mesh/mesh.h"
#include "results/costs.h"
#include "search/warm_start.h"

/* Returns the mesh's distinct problems in mesh order. Each is a Point with only the problem's
 * parameters. */
GPtrArray *search_list_problems(const Mesh *mesh, const Split *split, GError **error);

typedef struct Search Search;

/* Tells the points that could work from those that are known not to. */
typedef struct {
    bool (*passes)(const void *context, const Point *point); /* NULL if all do */
    const void *context;
} Screen;

typedef struct {
    const Mesh *mesh; /* borrowed for as long as the search lasts, as is the split */
    const Split *split;
    const Point *problem;
    const char *strategy; /* grid, random or auto */
    uint64_t seed;
    const WarmStart *warm_start; /* where `auto` starts; may be NULL; only search_new reads it */
    Screen screen; /* `auto` proposes a point that does not pass only if it finds none that does */
    bool costs_are_ms; /* `auto` then avoids tries that would take long */
} SearchRequest;

Search *search_new(const SearchRequest *request, GError **error);
void search_free(Search *search);

/* Returns a point of the mesh that it has not given before, for the caller to free. Returns NULL
 * when nothing is left, or with an `error`. The same calls in the same order give the same
 * points. */
Point *search_next(Search *search, GError **error);
/* Reports a point's cost, which is NAN if the point failed. Other points may still be pending. */
void search_observe(Search *search, const Point *point, double cost);
/* Does the same under constraints or several objectives. */
void search_observe_costs(Search *search, const Point *point, const Costs *costs);
/* Whether the costs so far make it unlikely that more tries would find a config that is 3% better.
 */
bool search_has_converged(const Search *search);
