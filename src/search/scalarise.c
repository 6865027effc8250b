/* Several objectives are joined as in ParEGO, by a weighted Chebyshev distance from the best value
 * of each. The distances are in logarithms, and are scaled by the extent of the front so far. Every
 * other turn is for one objective alone, which extends the front.
 *
 * A config that breaks a constraint is put behind the best feasible one, and the further the more
 * it breaks it. So the model has a slope that leads to the feasible configs. */
#include "search/scalarise.h"

#include <glib.h>

#include "base/hash.h"

/* This is added to each extent, so that a front of one point still gives weights. */
static const double least_extent = 0.1;
/* The sum of the distances counts this much beside the largest, which breaks ties. */
static const double share_of_sum = 0.05;
static const double least_penalty = 1.25, penalty_slope = 2, widest_gap = 100;

typedef struct {
    int objectives;
    const Costs *best[MOST_OBJECTIVES]; /* by each; the first is NULL if no config is feasible */
    double weights[MOST_OBJECTIVES];    /* the largest is 1 */
} Direction;

static double gap_of(const Direction *direction, const Costs *costs, int objective)
{
    double gap = log(costs->values[objective]) - log(direction->best[objective]->values[objective]);
    return CLAMP(gap, 0, widest_gap);
}

static void find_best(Direction *direction, const Costs *all, int count)
{
    for (const Costs *costs = all; costs < all + count; costs++) {
        if (!costs_are_feasible(costs))
            continue;
        direction->objectives = costs->count;
        for (int i = 0; i < costs->count; i++) {
            if (!direction->best[i] || costs->values[i] < direction->best[i]->values[i])
                direction->best[i] = costs;
        }
    }
}

static void choose_weights(Direction *direction, int turn)
{
    double largest = 0;
    for (int i = 0; i < direction->objectives; i++) {
        double extent = 0;
        for (int j = 0; j < direction->objectives; j++)
            extent = fmax(extent, gap_of(direction, direction->best[j], i));
        double draw = -log(((double)(hash_mix(turn, i) >> 11) + 0.5) / 0x1p53);
        direction->weights[i] =
            turn % 2 ? draw / (extent + least_extent) : turn / 2 % direction->objectives == i;
        largest = fmax(largest, direction->weights[i]);
    }
    for (int i = 0; i < direction->objectives; i++)
        direction->weights[i] /= largest;
}

static double join(const Direction *direction, const Costs *costs)
{
    if (direction->objectives < 2)
        return direction->objectives ? costs->values[0] : 1;
    double largest = 0, sum = 0;
    for (int i = 0; i < direction->objectives; i++) {
        double weighted = direction->weights[i] * gap_of(direction, costs, i);
        largest = fmax(largest, weighted);
        sum += weighted;
    }
    return exp(largest + share_of_sum * sum);
}

void scalarise(const Costs *all, int count, int turn, double *costs)
{
    Direction direction = {0};
    find_best(&direction, all, count);
    choose_weights(&direction, turn);
    double least = direction.objectives ? INFINITY : 1;
    for (int i = 0; i < count; i++) {
        if (costs_are_known(&all[i]))
            costs[i] = join(&direction, &all[i]);
        else
            costs[i] = all[i].count ? INFINITY : NAN;
        if (costs_are_feasible(&all[i]))
            least = fmin(least, costs[i]);
    }
    for (int i = 0; i < count; i++) {
        if (costs_are_known(&all[i]) && all[i].violation > 0)
            costs[i] = fmax(costs[i], least) * least_penalty *
                       exp(penalty_slope * fmin(all[i].violation, widest_gap));
    }
}
