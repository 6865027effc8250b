#include "search/scores.h"

#include <glib.h>
#include <math.h>

#include "base/stats.h"

/* The best configs often lie next to those that fail, so a rare failure counts only as the cost at
 * this quantile. Once half of the configs fail, a failure counts as the worst cost. */
static const double failure_quantile = 0.75;
/* Differences in the logarithm that are under this are taken for noise, and are not stretched. */
static const double least_spread = 0.02;

/* Gives the logarithm of each cost over the least, with a value for each failure. Returns the
 * median of those that worked. */
static double find_gaps(const double *costs, int count, double *gaps)
{
    g_autofree double *sorted = g_new(double, count);
    int worked = 0, failed = 0;
    for (int i = 0; i < count; i++) {
        failed += isinf(costs[i]) != 0;
        if (isfinite(costs[i]))
            sorted[worked++] = log(costs[i]);
    }
    stats_sort(sorted, worked);
    double least = worked ? sorted[0] : 0, failure = G_LN2;
    if (worked) {
        double share = failure_quantile + (1 - failure_quantile) * 2 * failed / (worked + failed);
        failure = fmax(sorted[MIN((int)(share * worked), worked - 1)] - least, G_LN2);
    }
    for (int i = 0; i < count; i++)
        gaps[i] = isinf(costs[i]) ? failure : log(costs[i]) - least;
    return worked ? sorted[worked / 2] - least : 0;
}

/* This is Tukey's approximation, which is within about 1% of the true quantile. */
static double normal_quantile(double share)
{
    return 4.91 * (pow(share, 0.14) - pow(1 - share, 0.14));
}

void scores_by_rank(const double *costs, int count, double *scores)
{
    g_autofree double *gaps = g_new(double, count);
    find_gaps(costs, count, gaps);
    for (int i = 0; i < count; i++) {
        int known = 0, better = 0, tied = 0;
        for (int j = 0; j < count; j++) {
            known += !isnan(gaps[j]);
            better += gaps[j] < gaps[i];
            tied += gaps[j] == gaps[i];
        }
        scores[i] = isnan(gaps[i]) ? NAN : normal_quantile((better + tied / 2.0) / known);
    }
}

void scores_by_logarithm(const double *costs, int count, double *scores)
{
    double median = find_gaps(costs, count, scores), sum = 0, squares = 0;
    int known = 0;
    for (int i = 0; i < count; i++) {
        scores[i] = log1p(scores[i] / (median + least_spread));
        if (isnan(scores[i]))
            continue;
        known++;
        sum += scores[i];
        squares += scores[i] * scores[i];
    }
    double mean = sum / known, deviation = sqrt(fmax(squares / known - mean * mean, 1e-12));
    for (int i = 0; i < count; i++)
        scores[i] = (scores[i] - mean) / deviation;
}
