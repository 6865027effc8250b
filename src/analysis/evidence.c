/* A point's change is the median over its pairs, and its intervals come from a sequential sign
 * test. That test needs 7 to 20 pairs before it bounds anything. Until then Student's t serves,
 * with its error divided among the looks, so that a slow benchmark can still show a large change.
 * docs/comparisons.md gives the method and its limits. */
#include "analysis/evidence.h"

#include <math.h>

#include "base/stats.h"

/* The chance that the same code has any point's strict interval above zero. */
static const double alarm_chance = 0.005;
/* A point is the same if its interval is within this many thresholds. The overall change, which has
 * all the points' samples, must be within one. */
static const double point_tolerance = 2;
/* Fewer points than this say too little by their agreement alone. */
enum { POINTS_TO_AGREE = 5 };

/* A change must be well clear of zero, and not merely significant: two builds of the same code
 * differ a little in earnest, and enough pairs would prove it. */
static Verdict judge(Evidence evidence, double threshold, double tolerance)
{
    Interval likely = evidence.likely;
    double bound = log1p(threshold) + 1e-12; /* A change of exactly the threshold is within it. */
    if (likely.estimate > bound && likely.low > bound / 2 && evidence.strict.low > 0)
        return VERDICT_SLOWER;
    if (likely.estimate < -bound && likely.high < -bound / 2 && evidence.strict.high < 0)
        return VERDICT_FASTER;
    bool is_narrow = likely.high <= tolerance * bound && likely.low >= -tolerance * bound;
    return is_narrow && fabs(likely.estimate) <= bound ? VERDICT_SAME : VERDICT_UNSURE;
}

Verdict evidence_judge_point(Evidence evidence, double threshold)
{
    return judge(evidence, threshold, point_tolerance);
}

Verdict evidence_judge_overall(Evidence evidence, double threshold)
{
    return judge(evidence, threshold, 1);
}

static Interval mix(Interval a, Interval b, double share)
{
    return (Interval){share * a.estimate + (1 - share) * b.estimate,
                      share * a.low + (1 - share) * b.low, share * a.high + (1 - share) * b.high};
}

Evidence evidence_mix(Evidence first, Evidence second, double share)
{
    if (share == 0 || share == 1)
        return share == 1 ? first : second;
    return (Evidence){mix(first.likely, second.likely, share),
                      mix(first.strict, second.strict, share)};
}

/* A metric that has become zero would otherwise give a change of any size. */
double evidence_change(double base_cost, double other_cost)
{
    static const double largest_ratio = 1e9;
    return log(CLAMP(other_cost / base_cost, 1 / largest_ratio, largest_ratio));
}

/* Returns the mean, for use at each count that is too small for the sign test. A few values may
 * agree by luck, or because a clock is coarse, so their deviation has a floor. */
static Interval early_mean(const double *values, size_t count, double tail, double threshold)
{
    double mean = stats_mean(values, count);
    if (count < 2)
        return (Interval){mean, -INFINITY, INFINITY};
    double deviation = fmax(stats_deviation(values, count), threshold / 3);
    double looks = (double)sequential_least_count(tail);
    double margin =
        stats_t_critical(tail / looks, (double)count - 1) * deviation / sqrt((double)count);
    return (Interval){mean, mean - margin, mean + margin};
}

static Interval median_change(const double *changes, size_t count, double tail, double threshold)
{
    Interval median = sequential_median(changes, count, tail);
    if (isfinite(median.low))
        return median;
    Interval mean = early_mean(changes, count, tail, threshold);
    return (Interval){median.estimate, mean.low, mean.high};
}

PairedPoint evidence_of_pairs(const double *changes, size_t count, size_t points, double threshold)
{
    Evidence evidence = {median_change(changes, count, LIKELY_TAIL, threshold),
                         median_change(changes, count, alarm_chance / (double)points, threshold)};
    return (PairedPoint){evidence, count};
}

/* The points' errors are independent, so their margins add in quadrature, each side by itself (Zou
 * and Donner's method of variance estimates recovery). */
static Interval mean_of_intervals(const PairedPoint *points, size_t count, bool strict)
{
    double sum = 0, below = 0, above = 0;
    for (const PairedPoint *point = points; point < points + count; point++) {
        Interval own = strict ? point->evidence.strict : point->evidence.likely;
        sum += own.estimate;
        below += pow(own.estimate - own.low, 2);
        above += pow(own.high - own.estimate, 2);
    }
    double n = (double)count;
    return (Interval){sum / n, (sum - sqrt(below)) / n, (sum + sqrt(above)) / n};
}

static Interval narrower(Interval a, Interval b)
{
    return a.high - a.low < b.high - b.low ? a : b;
}

/* While the points have only a few pairs each, their agreement may say more than their own
 * intervals do. */
Evidence evidence_of_points(const PairedPoint *points, size_t count, double threshold)
{
    Evidence mean = {mean_of_intervals(points, count, false),
                     mean_of_intervals(points, count, true)};
    g_autofree double *changes = g_new(double, count);
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        changes[i] = points[i].evidence.likely.estimate;
        fewest = MIN(fewest, points[i].pairs);
    }
    if (count < POINTS_TO_AGREE || fewest >= sequential_least_count(LIKELY_TAIL))
        return mean;
    return (Evidence){narrower(mean.likely, early_mean(changes, count, LIKELY_TAIL, threshold)),
                      narrower(mean.strict, early_mean(changes, count, alarm_chance, threshold))};
}
