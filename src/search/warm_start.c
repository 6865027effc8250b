#include "search/warm_start.h"

#include <math.h>

#include "base/hash.h"

enum { KEPT = 10, LEAST_PROBLEMS = 2, MOST_PROBLEMS = 4 };

/* The best configs of one problem in one run, best first. */
typedef struct {
    uint64_t key;
    int64_t source;
    int count;
    Point *points[KEPT];
    double costs[KEPT];
} TopConfigs;

struct WarmStart {
    const Split *split;
    GHashTable *by_key;
    GPtrArray *tops; /* in order of arrival; it owns them */
};

static void top_configs_free(void *self)
{
    TopConfigs *top = self;
    for (int i = 0; i < top->count; i++)
        point_free(top->points[i]);
    g_free(top);
}

WarmStart *warm_start_new(const Split *split)
{
    WarmStart *warm_start = g_new(WarmStart, 1);
    *warm_start = (WarmStart){split, g_hash_table_new(g_int64_hash, g_int64_equal),
                              g_ptr_array_new_with_free_func(top_configs_free)};
    return warm_start;
}

void warm_start_free(WarmStart *warm_start)
{
    g_hash_table_unref(warm_start->by_key);
    g_ptr_array_unref(warm_start->tops);
    g_free(warm_start);
}

void warm_start_add(WarmStart *warm_start, int64_t source, const Point *point, double cost)
{
    uint64_t key = hash_mix(split_problem_key(warm_start->split, point), (uint64_t)source);
    TopConfigs *top = g_hash_table_lookup(warm_start->by_key, &key);
    if (!top) {
        top = g_memdup2(&(TopConfigs){.key = key, .source = source}, sizeof(TopConfigs));
        g_hash_table_add(warm_start->by_key, top);
        g_ptr_array_add(warm_start->tops, top);
    }
    if (top->count == KEPT && cost >= top->costs[KEPT - 1])
        return;
    if (top->count == KEPT)
        point_free(top->points[--top->count]);
    int place = top->count++;
    for (; place && cost < top->costs[place - 1]; place--) {
        top->points[place] = top->points[place - 1];
        top->costs[place] = top->costs[place - 1];
    }
    top->points[place] = point_copy(point);
    top->costs[place] = cost;
}

/* The distance between two sizes is the log of their ratio. Any other difference counts as a
 * factor of 16. */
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

/* Returns the nearest problem that is not in `chosen` and is no farther than `least`, or NULL.
 * Of two that are equally near, the newer wins. */
static const TopConfigs *find_nearest(const WarmStart *warm_start, const Point *problem,
                                      double least, GPtrArray *chosen)
{
    const TopConfigs *nearest = NULL;
    for (guint i = 0; i < warm_start->tops->len; i++) {
        const TopConfigs *top = warm_start->tops->pdata[i];
        double apart = distance(problem, top->points[0]);
        if ((apart < least || (apart == least && (!nearest || top->source > nearest->source))) &&
            !g_ptr_array_find(chosen, top, NULL)) {
            nearest = top;
            least = apart;
        }
    }
    return nearest;
}

static Point *move_to_problem(const Split *split, const Point *point, const Point *problem)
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

/* Chooses the two nearest problems, and those that are as near as the second. A few small runs
 * must not hide the winner of a thorough run before them. */
static GPtrArray *choose_nearest(const WarmStart *warm_start, const Point *problem)
{
    GPtrArray *chosen = g_ptr_array_new();
    double farthest = INFINITY;
    for (const TopConfigs *top; chosen->len < MOST_PROBLEMS &&
                                (top = find_nearest(warm_start, problem, farthest, chosen));) {
        g_ptr_array_add(chosen, (void *)top);
        if (chosen->len == LEAST_PROBLEMS)
            farthest = distance(problem, top->points[0]);
    }
    return chosen;
}

GPtrArray *warm_start_hints(const WarmStart *warm_start, const Point *problem, int *winners)
{
    GPtrArray *hints = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(GPtrArray) tops = choose_nearest(warm_start, problem);
    *winners = (int)tops->len;
    for (int place = 0; place < KEPT; place++) {
        for (guint i = 0; i < tops->len; i++) {
            const TopConfigs *top = tops->pdata[i];
            if (place < top->count)
                g_ptr_array_add(hints,
                                move_to_problem(warm_start->split, top->points[place], problem));
        }
    }
    return hints;
}
