#include "search/warm_start.h"

#include <math.h>

#include "base/hash.h"

enum { KEPT = 10, LEAST_PODIUMS = 2, MOST_PODIUMS = 4 };

/* The best of one problem in one run. */
typedef struct {
    uint64_t key;
    int64_t source;
    int count;
    Point *points[KEPT];
    double costs[KEPT];
} Podium;

struct WarmStart {
    const Split *split;
    GHashTable *by_key;
    GPtrArray *podiums; /* in order of arrival; it owns them */
};

static void podium_free(void *self)
{
    Podium *podium = self;
    for (int i = 0; i < podium->count; i++)
        point_free(podium->points[i]);
    g_free(podium);
}

WarmStart *warm_start_new(const Split *split)
{
    WarmStart *warm_start = g_new(WarmStart, 1);
    *warm_start = (WarmStart){split, g_hash_table_new(g_int64_hash, g_int64_equal),
                              g_ptr_array_new_with_free_func(podium_free)};
    return warm_start;
}

void warm_start_free(WarmStart *warm_start)
{
    g_hash_table_unref(warm_start->by_key);
    g_ptr_array_unref(warm_start->podiums);
    g_free(warm_start);
}

void warm_start_add(WarmStart *warm_start, int64_t source, const Point *point, double cost)
{
    uint64_t key = hash_mix(split_problem_key(warm_start->split, point), (uint64_t)source);
    Podium *podium = g_hash_table_lookup(warm_start->by_key, &key);
    if (!podium) {
        podium = g_memdup2(&(Podium){.key = key, .source = source}, sizeof(Podium));
        g_hash_table_add(warm_start->by_key, podium);
        g_ptr_array_add(warm_start->podiums, podium);
    }
    if (podium->count == KEPT && cost >= podium->costs[KEPT - 1])
        return;
    if (podium->count == KEPT)
        point_free(podium->points[--podium->count]);
    int place = podium->count++;
    for (; place && cost < podium->costs[place - 1]; place--) {
        podium->points[place] = podium->points[place - 1];
        podium->costs[place] = podium->costs[place - 1];
    }
    podium->points[place] = point_copy(point);
    podium->costs[place] = cost;
}

/* Sizes are apart by their ratio; anything else that differs counts as a factor of 16. */
static double distance(const Point *problem, const Point *other)
{
    double sum = 0;
    for (int i = 0; i < problem->count; i++) {
        Value a = problem->bindings[i].value, b = point_get(other, problem->bindings[i].param.name);
        bool sizes = value_is_number(a) && value_is_number(b) && value_as_double(a) > 0 &&
                     value_as_double(b) > 0;
        if (!value_equal(a, b))
            sum += sizes ? fabs(log2(value_as_double(a) / value_as_double(b))) : 4;
    }
    return sum;
}

/* Of two as near, the newer. It is no farther than `least`, and none of `chosen`. */
static const Podium *find_nearest(const WarmStart *warm_start, const Point *problem, double least,
                                  GPtrArray *chosen)
{
    const Podium *nearest = NULL;
    for (guint i = 0; i < warm_start->podiums->len; i++) {
        const Podium *podium = warm_start->podiums->pdata[i];
        double apart = distance(problem, podium->points[0]);
        if ((apart < least || (apart == least && (!nearest || podium->source > nearest->source))) &&
            !g_ptr_array_find(chosen, podium, NULL)) {
            nearest = podium;
            least = apart;
        }
    }
    return nearest;
}

static Point *transplant(const Split *split, const Point *point, const Point *problem)
{
    Point *hint = point_new(point->count + problem->count);
    hint->count = 0;
    for (int i = 0; i < problem->count; i++)
        hint->bindings[hint->count++] = problem->bindings[i];
    for (int i = 0; i < point->count; i++) {
        if (!split_is_problem(split, point->bindings[i].param.name))
            hint->bindings[hint->count++] = point->bindings[i];
    }
    return hint;
}

/* The two nearest, and those that are as near as the second: a few small runs must not hide the
 * winner of a thorough one before them. */
static GPtrArray *choose_podiums(const WarmStart *warm_start, const Point *problem)
{
    GPtrArray *chosen = g_ptr_array_new();
    double reach = INFINITY;
    for (const Podium *podium; chosen->len < MOST_PODIUMS &&
                               (podium = find_nearest(warm_start, problem, reach, chosen));) {
        g_ptr_array_add(chosen, (void *)podium);
        if (chosen->len == LEAST_PODIUMS)
            reach = distance(problem, podium->points[0]);
    }
    return chosen;
}

GPtrArray *warm_start_hints(const WarmStart *warm_start, const Point *problem, int *winners)
{
    GPtrArray *hints = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(GPtrArray) podiums = choose_podiums(warm_start, problem);
    *winners = (int)podiums->len;
    for (int place = 0; place < KEPT; place++) {
        for (guint i = 0; i < podiums->len; i++) {
            const Podium *podium = podiums->pdata[i];
            if (place < podium->count)
                g_ptr_array_add(hints,
                                transplant(warm_start->split, podium->points[place], problem));
        }
    }
    return hints;
}
