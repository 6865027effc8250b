#include "search/trials.h"

#include <math.h>

enum { KEPT_BEST = 64, KEPT_NEWEST = 96 };

void trials_clear(Trials *trials)
{
    while (trials->count)
        point_free(trials->all[--trials->count].point);
}

/* Tukey's approximation, within about 1% of the true one. */
static double normal_quantile(double share)
{
    return 4.91 * (pow(share, 0.14) - pow(1 - share, 0.14));
}

void trials_score(const Trials *trials, double *scores)
{
    for (int i = 0; i < trials->count; i++) {
        double cost = trials->all[i].cost;
        int known = 0, better = 0, tied = 0;
        for (int j = 0; j < trials->count; j++) {
            known += !isnan(trials->all[j].cost);
            better += trials->all[j].cost < cost;
            tied += trials->all[j].cost == cost;
        }
        scores[i] = isnan(cost) ? NAN : normal_quantile((better + tied / 2.0) / known);
    }
}

static bool is_among_best(const Trials *trials, int index)
{
    double cost = trials->all[index].cost;
    int ahead = 0;
    for (int i = 0; i < trials->count; i++)
        ahead += trials->all[i].cost < cost || (trials->all[i].cost == cost && i < index);
    return !isnan(cost) && ahead < KEPT_BEST;
}

void trials_thin(Trials *trials)
{
    bool keep[MOST_ROWS] = {0};
    for (int i = 0; i < trials->count; i++)
        keep[i] = i >= trials->count - KEPT_NEWEST || is_among_best(trials, i);
    int kept = 0;
    for (int i = 0; i < trials->count; i++) {
        if (keep[i])
            trials->all[kept++] = trials->all[i];
        else
            point_free(trials->all[i].point);
    }
    trials->count = kept;
}

Trial *trials_leader(Trials *trials)
{
    Trial *leader = NULL;
    for (Trial *trial = trials->all; trial < trials->all + trials->count; trial++) {
        if (!trial->spent && trial->cost < (leader ? leader->cost : INFINITY))
            leader = trial;
    }
    return leader;
}
