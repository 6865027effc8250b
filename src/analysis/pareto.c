#include "analysis/pareto.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    const double *costs;
    int dimensions;
} CostList;

static const double *costs_of(const CostList *list, size_t index)
{
    return list->costs + index * (size_t)list->dimensions;
}

static bool dominates(const CostList *list, size_t winner, size_t loser)
{
    const double *a = costs_of(list, winner), *b = costs_of(list, loser);
    bool better = false;
    for (int i = 0; i < list->dimensions; i++) {
        if (a[i] > b[i])
            return false;
        better |= a[i] < b[i];
    }
    return better;
}

static int by_costs(const void *left, const void *right, void *context)
{
    const CostList *list = context;
    const double *a = costs_of(list, *(const guint32 *)left);
    const double *b = costs_of(list, *(const guint32 *)right);
    for (int i = 0; i < list->dimensions; i++) {
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    }
    return 0;
}

/* Leaves out most of the dominated points in one pass, so that few have to be sorted. */
static GArray *list_candidates(const CostList *list, size_t count)
{
    GArray *kept = g_array_new(false, false, sizeof(guint32));
    guint32 strong = 0;
    for (guint32 i = 0; i < count; i++) {
        bool known = true;
        for (int j = 0; j < list->dimensions; j++)
            known &= !isnan(costs_of(list, i)[j]);
        if (!known || (kept->len && dominates(list, strong, i)))
            continue;
        if (!kept->len || dominates(list, i, strong))
            strong = i;
        g_array_append_val(kept, i);
    }
    return kept;
}

GArray *pareto_front(const double *costs, size_t count, int dimensions)
{
    CostList list = {costs, dimensions};
    GArray *front = list_candidates(&list, count);
    g_array_sort_with_data(front, by_costs, &list);
    guint32 *points = (guint32 *)front->data;
    guint size = 0;
    /* In this order only an earlier point can dominate. In a plane, the last one kept decides. */
    for (guint i = 0; i < front->len; i++) {
        guint first = dimensions <= 2 && size ? size - 1 : 0;
        bool beaten = false;
        for (guint j = size; j > first && !beaten; j--)
            beaten = dominates(&list, points[j - 1], points[i]);
        if (!beaten)
            points[size++] = points[i];
    }
    return g_array_set_size(front, size);
}
