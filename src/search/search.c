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
    GArray *improvements;   /* of Costs */
};

/* A config is an improvement if, beside each earlier one, some cost is under this share. */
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
    if (!state)
        return NULL;
    Search search = {*strategy, g_steal_pointer(&mesh), state,
                     .improvements = g_array_new(false, false, sizeof(Costs))};
    return g_memdup2(&search, sizeof search);
}

void search_free(Search *search)
{
    search->strategy->stop(search->state);
    mesh_free(search->mesh);
    g_array_unref(search->improvements);
    g_free(search);
}

Point *search_next(Search *search, GError **error)
{
    return search->strategy->next(search->state, error);
}

static bool is_improvement(const Search *search, const Costs *costs)
{
    for (guint i = 0; i < search->improvements->len; i++) {
        const Costs *earlier = &g_array_index(search->improvements, Costs, i);
        bool gains = false;
        for (int j = 0; j < costs->count; j++)
            gains |= costs->values[j] < improvement * earlier->values[j];
        if (!gains)
            return false;
    }
    return costs_are_feasible(costs);
}

void search_observe_costs(Search *search, const Point *point, const Costs *costs)
{
    search->observed++;
    if (is_improvement(search, costs)) {
        search->improved = search->observed;
        g_array_append_vals(search->improvements, costs, 1);
    }
    if (search->strategy->observe)
        search->strategy->observe(search->state, point, costs);
}

void search_observe(Search *search, const Point *point, double cost)
{
    Costs costs = costs_of_one(cost);
    search_observe_costs(search, point, &costs);
}

bool search_has_converged(const Search *search)
{
    return search->observed - search->improved >= PATIENCE;
}
