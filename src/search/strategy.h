/* A way to choose the next config of one problem. */
#pragma once

#include "search/search.h"

typedef struct {
    const char *name;
    /* `mesh` holds just the problem's points, and is lent until `stop`. */
    void *(*start)(const Mesh *mesh, const SearchRequest *request, GError **error);
    /* As search_next. */
    Point *(*next)(void *self, GError **error);
    /* Optional. As search_observe. */
    void (*observe)(void *self, const Point *point, double cost);
    void (*stop)(void *self);
} Strategy;

extern const Strategy strategy_grid, strategy_random, strategy_auto;
