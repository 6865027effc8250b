#include "search/observations.h"

#include <math.h>

enum { KEPT_BEST = 64, KEPT_NEWEST = 96 };

void observations_clear(Observations *observations)
{
    while (observations->count)
        point_free(observations->all[--observations->count].point);
}

/* Tukey's approximation, within about 1% of the true one. */
static double normal_quantile(double share)
{
    return 4.91 * (pow(share, 0.14) - pow(1 - share, 0.14));
}

void observations_score(const Observations *observations, double *scores)
{
    for (int i = 0; i < observations->count; i++) {
        double cost = observations->all[i].cost;
        int known = 0, better = 0, tied = 0;
        for (int j = 0; j < observations->count; j++) {
            known += !isnan(observations->all[j].cost);
            better += observations->all[j].cost < cost;
            tied += observations->all[j].cost == cost;
        }
        scores[i] = isnan(cost) ? NAN : normal_quantile((better + tied / 2.0) / known);
    }
}

static bool is_among_best(const Observations *observations, int index)
{
    double cost = observations->all[index].cost;
    int ahead = 0;
    for (int i = 0; i < observations->count; i++)
        ahead +=
            observations->all[i].cost < cost || (observations->all[i].cost == cost && i < index);
    return !isnan(cost) && ahead < KEPT_BEST;
}

void observations_thin(Observations *observations)
{
    bool keep[MOST_ROWS] = {0};
    for (int i = 0; i < observations->count; i++)
        keep[i] = i >= observations->count - KEPT_NEWEST || is_among_best(observations, i);
    int kept = 0;
    for (int i = 0; i < observations->count; i++) {
        if (keep[i])
            observations->all[kept++] = observations->all[i];
        else
            point_free(observations->all[i].point);
    }
    observations->count = kept;
}

Observation *observations_leader(Observations *observations)
{
    Observation *leader = NULL;
    for (Observation *observation = observations->all;
         observation < observations->all + observations->count; observation++) {
        if (!observation->spent && observation->cost < (leader ? leader->cost : INFINITY))
            leader = observation;
    }
    return leader;
}
