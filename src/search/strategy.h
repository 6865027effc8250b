/* The interface of a search strategy, which chooses the next config of one problem. */
#pragma once

#include "search/search.h"

typedef struct {
    const char *name;
    /* `mesh` holds only the problem's points, and is borrowed until `stop`. */
    void *(*start)(const Mesh *mesh, const SearchRequest *request, GError **error);
    /* This works as search_next does. */
    Point *(*next)(void *self, GError **error);
    /* This works as search_observe_costs does, and may be NULL. */
    void (*observe)(void *self, const Point *point, const Costs *costs);
    void (*stop)(void *self);
} Strategy;

extern const Strategy strategy_grid, strategy_random, strategy_auto;
