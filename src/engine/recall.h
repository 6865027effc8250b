/* What a search can learn from the history. */
#pragma once

#include "db/history.h"
#include "engine/plan.h"
#include "search/search.h"

/* Adds the results of the last few runs of the same name that were over before `run` began.
 * They are only hints, so a run that cannot be read is passed over. */
void recall_lessons(Lessons *lessons, const Plan *plan, History *history, const Run *run);

/* A point that a search tried before it was resumed, with the cost that it was told then. */
typedef struct {
    uint64_t key;
    Point *point;
    double cost;
} Tried;

void tried_free(Tried *tried);
/* From a problem's key to a GQueue of Tried. */
GHashTable *recall_tried(const Plan *plan, History *history, int64_t run, GError **error);
