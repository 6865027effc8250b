/* A gambler bets, pair after pair, that the change is above some value. If that value is the true
 * median the game is fair, and by Ville's inequality the chance that the stake ever grows to
 * 1 / tail is at most `tail`. The stake is split among several sizes of bet, since the best size is
 * not known. Wealth depends only on how many changes are above the value, so the bounds are order
 * statistics. See Howard and Ramdas, "Sequential estimation of quantiles", 2022. */
#include "base/sequential.h"

#include <glib.h>
#include <math.h>

#include "base/stats.h"

/* Each is the share of its wealth that one part of the stake bets on every pair. */
static const double bets[] = {0.12, 0.25, 0.45, 0.7, 0.9, 0.99};

static double wealth(size_t wins, size_t count)
{
    double sum = 0;
    size_t parts = G_N_ELEMENTS(bets);
    for (size_t i = 0; i < parts; i++)
        sum += exp((double)wins * log1p(bets[i]) + (double)(count - wins) * log1p(-bets[i]));
    return sum / (double)parts;
}

/* Returns count + 1 if no number of wins is enough. */
static size_t wins_needed(size_t count, double tail)
{
    size_t too_few = count / 2, enough = count + 1;
    while (enough - too_few > 1) {
        size_t middle = (too_few + enough) / 2;
        if (wealth(middle, count) * tail >= 1)
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}

Interval sequential_median(const double *changes, size_t count, double tail)
{
    g_assert(tail > 0 && tail < 1);
    Interval interval = {stats_median(changes, count), -INFINITY, INFINITY};
    size_t wins = wins_needed(count, tail);
    if (wins > count)
        return interval;
    g_autofree double *sorted = g_memdup2(changes, count * sizeof *changes);
    stats_sort(sorted, count);
    interval.low = sorted[count - wins];
    interval.high = sorted[wins - 1];
    return interval;
}

size_t sequential_least_count(double tail)
{
    g_assert(tail > 0 && tail < 1);
    size_t count = 1;
    while (wins_needed(count, tail) > count)
        count++;
    return count;
}
