#include "search/search.h"

#include <math.h>

#include "base/error.h"
#include "mesh/problems.h"
#include "search/strategy.h"

static const Strategy *const strategies[] = {&strategy_grid, &strategy_random, &strategy_auto,
                                             NULL};

struct Search {
    const Strategy *strategy;
    Mesh *mesh;
    void *state;
    int observed, improved; /* how many costs there are, and were at the last improvement */
    double improved_cost;
};

/* A cost is an improvement if it is under this share of the last one that was. */
static const double improvement = 0.98;
/* A search has converged after so many tries in a row with no improvement. */
enum { PATIENCE = 75 };

GPtrArray *search_list_problems(const Mesh *mesh, const Split *split, GError **error)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(ProblemCursor) cursor = problem_cursor_new(mesh, split);
    const Point *problem;
    for (MeshStep step; (step = problem_cursor_next(cursor, &problem, error)) != MESH_END;) {
        if (step == MESH_FAILED)
            return NULL;
        if (step == MESH_POINT)
            g_ptr_array_add(problems, point_copy(problem));
    }
    return g_steal_pointer(&problems);
}

Search *search_new(const SearchRequest *request, GError **error)
{
    const Strategy *const *strategy = strategies;
    while (*strategy && !g_str_equal((*strategy)->name, request->strategy))
        strategy++;
    if (!*strategy) {
        fail_input(error, "no search is named %s", request->strategy);
        return NULL;
    }
    g_autoptr(Mesh) mesh = mesh_narrow(request->mesh, request->split, request->problem);
    void *state = (*strategy)->start(mesh, request, error);
    return state ? g_memdup2(&(Search){*strategy, g_steal_pointer(&mesh), state, 0, 0, INFINITY},
                             sizeof(Search))
                 : NULL;
}

void search_free(Search *search)
{
    search->strategy->stop(search->state);
    mesh_free(search->mesh);
    g_free(search);
}

Point *search_next(Search *search, GError **error)
{
    return search->strategy->next(search->state, error);
}

void search_observe(Search *search, const Point *point, double cost)
{
    search->observed++;
    if (cost < improvement * search->improved_cost) {
        search->improved = search->observed;
        search->improved_cost = cost;
    }
    if (search->strategy->observe)
        search->strategy->observe(search->state, point, cost);
}

bool search_has_converged(const Search *search)
{
    return search->observed - search->improved >= PATIENCE;
}
