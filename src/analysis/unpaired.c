/* Between two runs, chance has two parts: the noise that the samples show, and the drift (heat,
 * memory layout, neighbours), which they cannot show.
 *
 * Each point's own drift is estimated from how all the points scatter, once for a steady machine
 * and once for a busy one, and the larger estimate is used. Noise and drift give each point an
 * interval, by Student's t. A machine may also be slower for a whole run, which looks exactly like
 * a change of the code. So an interval reaches back toward zero by as much as the machine could
 * explain. All of this works on logarithms. docs/comparisons.md gives the method and its limits. */
#include "analysis/unpaired.h"

#include <math.h>

#include "base/stats.h"

typedef struct {
    double change;   /* the log of a point's ratio */
    double variance; /* what a steady machine would give it; above 0 */
} PointChange;

/* Fewer points than this show no pattern. */
enum { POINTS_TO_SEE_SCATTER = 4 };
/* A busy machine may have any of these drifts, and they are taken to be equally likely. */
static const double busy_drifts[] = {0.04, 0.08, 0.16, 0.32};
/* Half of all real changes are taken to be larger than this. */
static const double usual_change = 0.5;
/* This is the chance that a point has really changed even though the machine is busy. */
static const double changed_anyway = 0.05;

static double chance_density(double change, double variance)
{
    return exp(-change * change / (2 * variance)) / sqrt(2 * G_PI * variance);
}

/* This is a Cauchy density, since a real change may have any size. */
static double real_density(double change)
{
    return usual_change / (G_PI * (usual_change * usual_change + change * change));
}

/* Returns the log likelihood of the changes, if the share `changed` of the points has really
 * changed. */
static double log_likelihood(const PointChange *points, size_t count, double drift, double changed)
{
    double sum = 0;
    for (const PointChange *point = points; point < points + count; point++)
        sum += log((1 - changed) * chance_density(point->change, point->variance + drift * drift) +
                   changed * real_density(point->change));
    return sum;
}

/* Weighs a busy machine against a steady one. Points that did not move are evidence for a steady
 * one. */
static bool is_busy(const PointChange *points, size_t count)
{
    double steady = MAX(log_likelihood(points, count, 0, changed_anyway),
                        log_likelihood(points, count, 0, 0.5));
    double odds = 0;
    size_t drifts = G_N_ELEMENTS(busy_drifts);
    for (size_t i = 0; i < drifts; i++)
        odds += exp(log_likelihood(points, count, busy_drifts[i], changed_anyway) - steady);
    return odds > (double)drifts;
}

/* On a busy machine the samples of one execution may agree while executions differ widely. That
 * shows only in how the points move between two runs. This returns that drift if the points went
 * both ways by more than `least`, and a busy machine explains it better than real changes to
 * some points do. Otherwise it returns zero. */
static Noise drift_if_busy(const PointChange *points, size_t count, double least)
{
    bool up = false, down = false;
    double squares = 0;
    for (const PointChange *point = points; point < points + count; point++) {
        up |= point->change > least;
        down |= point->change < -least;
        squares += pow(MIN(fabs(point->change), usual_change), 2);
    }
    if (count < POINTS_TO_SEE_SCATTER || !up || !down || !is_busy(points, count))
        return (Noise){0};
    return (Noise){squares / (double)count, (double)count};
}

/* Returns the drift of a machine that is known to be busy: all of the scatter about the common
 * change. The machine needs no more proof, so the result has ample degrees of freedom. It is
 * capped so that a point that takes twice as long still stands out. */
static Noise drift_about(const PointChange *points, size_t count, double common)
{
    static const double most_busy_drift = 0.23, freedom = 100;
    if (count < POINTS_TO_SEE_SCATTER)
        return (Noise){0};
    double squares = 0;
    for (const PointChange *point = points; point < points + count; point++)
        squares += pow(MIN(fabs(point->change - common), usual_change), 2);
    return (Noise){MIN(squares / (double)(count - 1), most_busy_drift * most_busy_drift), freedom};
}

/* This is the chance of any alarm in a comparison of the same code. It is divided among the
 * points. */
static const double false_alarm_chance = 0.05;
/* The prior for drift is 1% in each run, and it weighs as much as `prior_weight` points. A finer
 * threshold implies a quieter machine, so the prior shrinks with it. */
static const double prior_drift = 0.0141, prior_weight = 20;
/* On a steady machine, scatter beyond this is put down to the change itself. */
static const double most_drift = 0.05;
/* A point this many deviations from the common change has really changed, and says nothing about
 * drift. */
static const double outlier_deviations = 3;

/* The drift that all points share is taken to be this share of each point's own. */
static const double shared_drift = 0.5;
/* Neighbours that share its core, caches or power can double a CPU's times for a whole run, and
 * leave the samples steady. Other devices are allowed this many deviations of their samples. */
static const double cpu_allowance = G_LN2, allowance_deviations = 2;

/* A point that has enough samples on both sides. */
typedef struct {
    UnpairedPoint *point;
    double change;
    Noise noise;   /* of the change, from the samples alone */
    double spread; /* the variance of one sample, averaged over the two runs */
    bool shifts;   /* the level of the samples shifted, in either run */
} TestedPair;

/* Returns a GArray of TestedPair. */
static GArray *gather_testable(UnpairedPoint *points, size_t count)
{
    GArray *pairs = g_array_new(false, false, sizeof(TestedPair));
    g_autofree Noise *base = g_new0(Noise, count);
    g_autofree Noise *other = g_new0(Noise, count);
    for (UnpairedPoint *point = points; point < points + count; point++) {
        TestedPair tested = {point, .change = point->change};
        base[pairs->len] = noise_of_values(point->base);
        other[pairs->len] = noise_of_values(point->other);
        if (base[pairs->len].freedom > 0 && other[pairs->len].freedom > 0)
            g_array_append_val(pairs, tested);
    }
    Noise usual_base = noise_typical(base, pairs->len);
    Noise usual_other = noise_typical(other, pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        tested->noise =
            noise_add(noise_of_median(base[i], usual_base), noise_of_median(other[i], usual_other));
        tested->shifts = noise_has_level_shift(tested->point->base) ||
                         noise_has_level_shift(tested->point->other);
        tested->spread = (MAX(base[i].variance, usual_base.variance) +
                          MAX(other[i].variance, usual_other.variance)) /
                         2;
    }
    return pairs;
}

static double common_change(const GArray *pairs)
{
    g_autofree double *changes = g_new(double, pairs->len);
    for (guint i = 0; i < pairs->len; i++)
        changes[i] = g_array_index(pairs, TestedPair, i).change;
    return stats_median(changes, pairs->len);
}

/* Estimates the scatter that the samples' noise leaves unexplained. Each round weighs the points
 * by the last round's estimate, so that noisy and changed points count for little or nothing. */
static Noise steady_drift(const GArray *pairs, double prior)
{
    double common = common_change(pairs);
    Noise drift = {.variance = prior};
    for (int round = 0; round < 12; round++) {
        double sum = prior_weight * prior, weights = prior_weight;
        for (guint i = 0; i < pairs->len; i++) {
            const TestedPair *tested = &g_array_index(pairs, TestedPair, i);
            double expected = drift.variance + tested->noise.variance;
            double scatter = (tested->change - common) * (tested->change - common);
            if (scatter > outlier_deviations * outlier_deviations * expected)
                continue;
            double weight = (drift.variance / expected) * (drift.variance / expected);
            sum += weight * (scatter - tested->noise.variance);
            weights += weight;
        }
        drift = (Noise){CLAMP(sum / weights, prior / 9, most_drift * most_drift), weights};
    }
    return drift;
}

/* If the level of the samples shifts at a tenth of the points, that alone shows a busy machine. */
static Noise busy_drift(const GArray *pairs, double prior, double threshold)
{
    g_autofree PointChange *points = g_new(PointChange, pairs->len);
    guint shifting = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        points[i] = (PointChange){tested->change, tested->noise.variance + prior};
        shifting += tested->shifts;
    }
    Noise drift = drift_if_busy(points, pairs->len, log1p(threshold));
    if (drift.variance == 0 && shifting * 10 >= pairs->len)
        return drift_about(points, pairs->len, common_change(pairs));
    return drift;
}

/* What the machine may have done between the runs. */
typedef struct {
    Noise drift;      /* of each point */
    double allowance; /* the largest change that it could cause unseen */
    bool is_busy;
} Machine;

/* Samples that repeat exactly are counts or a model's figures, which no load disturbs. */
static Machine assess_machine(const GArray *pairs, bool on_cpu, double threshold)
{
    double prior = pow(prior_drift * CLAMP(threshold / DEFAULT_THRESHOLD, 0.01, 1), 2);
    if (!pairs->len)
        return (Machine){{prior, prior_weight}, .allowance = on_cpu ? cpu_allowance : 0};
    g_autofree double *spreads = g_new(double, pairs->len);
    bool exact = true;
    for (guint i = 0; i < pairs->len; i++) {
        spreads[i] = g_array_index(pairs, TestedPair, i).spread;
        exact &= spreads[i] < 1e-20;
    }
    if (exact)
        return (Machine){.drift = {prior / 9, prior_weight}};
    double allowance = allowance_deviations * sqrt(stats_median(spreads, pairs->len));
    Noise steady = steady_drift(pairs, prior);
    Noise busy = busy_drift(pairs, prior, threshold);
    bool is_busy = busy.variance > steady.variance;
    return (Machine){is_busy ? busy : steady, MAX(allowance, on_cpu ? cpu_allowance : 0), is_busy};
}

/* Whatever moves single samples may also move a whole execution, so drift is at least their
 * spread. */
static Noise noise_with_drift(const TestedPair *tested, Noise drift)
{
    drift.variance = MAX(drift.variance, tested->spread);
    return noise_add(tested->noise, drift);
}

typedef struct {
    ConfidenceLevel likely, strict;
} Levels;

/* The interval may reach past zero by `overshoot`, but not beyond the opposite change. */
static Interval interval_about(double change, double margin, double allowance, double overshoot)
{
    double explained =
        copysign(fmin(fabs(change) + fmin(fabs(change), overshoot), allowance), change);
    return (Interval){change, change - MAX(margin, explained), change + MAX(margin, -explained)};
}

static Evidence evidence_about(double change, Noise noise, Levels *levels, double allowance,
                               double overshoot)
{
    return (Evidence){
        interval_about(change, noise_margin(noise, &levels->likely), allowance, overshoot),
        interval_about(change, noise_margin(noise, &levels->strict), allowance, overshoot)};
}

static Evidence no_evidence(double change)
{
    Interval unbounded = {change, -INFINITY, INFINITY};
    return (Evidence){unbounded, unbounded};
}

static void weigh_points(const GArray *pairs, Machine machine, double threshold)
{
    Levels levels = {{.tail = LIKELY_TAIL}, {.tail = false_alarm_chance / 2 / MAX(pairs->len, 1)}};
    for (guint i = 0; i < pairs->len; i++) {
        const TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        Noise noise = noise_with_drift(tested, machine.drift);
        Evidence plain = evidence_about(tested->change, noise, &levels, 0, 0);
        Evidence wide = evidence_about(tested->change, noise, &levels, machine.allowance, 0);
        tested->point->evidence = wide;
        tested->point->is_excused =
            evidence_judge_point(plain, threshold) != evidence_judge_point(wide, threshold) &&
            fabs(tested->change) > log1p(threshold);
    }
}

static Noise scaled(Noise noise, double factor)
{
    return (Noise){noise.variance * factor, noise.freedom};
}

/* A machine that may have made the overall change may have made more than that, and so hidden one
 * of the opposite sign. Load comes and goes, so it moves the points by unlike amounts. */
static double find_overshoot(const double *changes, size_t count)
{
    static const double median_distances = 6;
    return median_distances * stats_median_distance(changes, count);
}

/* A point with a single sample is taken to be as noisy as the points' whole scatter. */
static Evidence weigh_overall(const UnpairedPoint *points, size_t count, const GArray *pairs,
                              Machine machine)
{
    g_autofree double *changes = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        changes[i] = points[i].change;
    double n = (double)count, mean = stats_mean(changes, count), untested = n - pairs->len;
    if (count == 1 && !pairs->len)
        return no_evidence(mean);
    Noise noise = scaled(machine.drift, machine.is_busy ? 1 : shared_drift * shared_drift);
    for (guint i = 0; i < pairs->len; i++) {
        Noise own = noise_with_drift(&g_array_index(pairs, TestedPair, i), machine.drift);
        noise = noise_add(noise, scaled(own, 1 / (n * n)));
    }
    if (untested > 0) {
        Noise scatter = {pow(stats_deviation(changes, count), 2), n - 1};
        noise = noise_add(noise, scaled(scatter, untested / (n * n)));
    }
    Levels levels = {{.tail = LIKELY_TAIL}, {.tail = false_alarm_chance / 10}};
    return evidence_about(mean, noise, &levels, machine.allowance, find_overshoot(changes, count));
}

UnpairedSummary unpaired_weigh(UnpairedPoint *points, size_t count, bool on_cpu, double threshold)
{
    g_assert(count > 0);
    for (UnpairedPoint *point = points; point < points + count; point++)
        point->evidence = no_evidence(point->change);
    g_autoptr(GArray) pairs = gather_testable(points, count);
    Machine machine = assess_machine(pairs, on_cpu, threshold);
    weigh_points(pairs, machine, threshold);
    return (UnpairedSummary){weigh_overall(points, count, pairs, machine), machine.is_busy};
}
