/* A point has changed if its median moved by more than the threshold, and by more than chance
 * would move any one of the points. Chance has two parts: the noise that the samples show, and
 * the drift between runs (heat, memory layout, neighbours), which they cannot show.
 *
 * Each pair first gets a verdict from the threshold alone. Drift is then estimated from how all
 * the points scatter, once for a steady machine and once for a busy one, and the larger estimate
 * is used. Noise and drift give each pair a confidence interval, by Student's t, with the chance
 * of a false alarm divided among the points. A change whose interval includes no change becomes
 * "unsure", and so does a "same" whose samples are too noisy to have shown one. All of this
 * works on log times. docs/comparisons.md gives the method and its limits. */
#include "analysis/verdict.h"

#include <math.h>

#include "analysis/noise.h"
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

/* A pair that has enough samples on both sides. */
typedef struct {
    Pair *pair;
    double change; /* the log of its ratio */
    Noise noise;   /* of the change, from the samples alone */
    double spread; /* the variance of one sample, averaged over the two runs */
    bool shifts;   /* the level of the samples shifted, in either run */
} TestedPair;

static Status status_of(const Ranking *ranking, guint32 row)
{
    return row == NO_ROW ? STATUS_SKIPPED : table_row(ranking->table, row)->status;
}

/* A point that was not measured counts as absent. */
static Verdict judge_by_status(const Pair *pair, Status base, Status other)
{
    if (pair->base_row == NO_ROW || pair->new_row == NO_ROW)
        return pair->base_row == NO_ROW ? VERDICT_ADDED : VERDICT_REMOVED;
    if (base == STATUS_OK)
        return status_is_failure(other) ? VERDICT_BROKE : VERDICT_REMOVED;
    if (other == STATUS_OK)
        return status_is_failure(base) ? VERDICT_FIXED : VERDICT_ADDED;
    return VERDICT_SAME;
}

static Verdict judge_by_threshold(double ratio, double threshold)
{
    double bound = 1 + threshold + 1e-12; /* a change of exactly the threshold is within it */
    if (ratio > bound)
        return VERDICT_SLOWER;
    return ratio * bound < 1 ? VERDICT_FASTER : VERDICT_SAME;
}

static void judge_untested(const Comparison *comparison, Pair *pair, double threshold)
{
    Status base = status_of(comparison->base, pair->base_row);
    Status other = status_of(comparison->other, pair->new_row);
    pair->ratio = pair->low = pair->high = NAN;
    if (base != STATUS_OK || other != STATUS_OK) {
        pair->verdict = judge_by_status(pair, base, other);
        return;
    }
    double before =
        objective_value(comparison->base->table, pair->base_row, comparison->base_column);
    double after =
        objective_value(comparison->other->table, pair->new_row, comparison->other_column);
    pair->ratio = objective_ratio(comparison->objective, after, before);
    pair->verdict = judge_by_threshold(pair->ratio, threshold);
}

/* Returns a GArray of TestedPair. */
static GArray *gather_testable(const Comparison *comparison)
{
    GArray *pairs = g_array_new(false, false, sizeof(TestedPair));
    g_autofree Noise *base = g_new0(Noise, comparison->pairs->len);
    g_autofree Noise *other = g_new0(Noise, comparison->pairs->len);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        TestedPair tested = {pair, .change = log(pair->ratio)};
        if (!isfinite(tested.change))
            continue;
        base[pairs->len] = noise_of_samples(comparison->base->table, pair->base_row);
        other[pairs->len] = noise_of_samples(comparison->other->table, pair->new_row);
        if (base[pairs->len].freedom > 0 && other[pairs->len].freedom > 0)
            g_array_append_val(pairs, tested);
    }
    Noise usual_base = noise_typical(base, pairs->len);
    Noise usual_other = noise_typical(other, pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        tested->noise =
            noise_add(noise_of_median(base[i], usual_base), noise_of_median(other[i], usual_other));
        tested->shifts = noise_has_level_shift(comparison->base->table, tested->pair->base_row) ||
                         noise_has_level_shift(comparison->other->table, tested->pair->new_row);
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

/* Samples that repeat exactly are counts or a model's figures, which no load disturbs. If the
 * level of the samples shifts at a tenth of the points, that alone shows a busy machine. */
static Noise busy_drift(const GArray *pairs, double prior, double threshold)
{
    g_autofree PointChange *points = g_new(PointChange, pairs->len);
    bool exact = true;
    guint shifting = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        points[i] = (PointChange){tested->change, tested->noise.variance + prior};
        exact &= tested->spread < 1e-20;
        shifting += tested->shifts;
    }
    Noise drift = exact ? (Noise){0} : drift_if_busy(points, pairs->len, log1p(threshold));
    if (drift.variance == 0 && shifting * 10 >= pairs->len)
        return drift_about(points, pairs->len, common_change(pairs));
    return drift;
}

/* Whatever moves single samples may also move a whole execution, so drift is at least their
 * spread. */
static Noise noise_with_drift(const TestedPair *tested, Noise drift)
{
    drift.variance = MAX(drift.variance, tested->spread);
    return noise_add(tested->noise, drift);
}

/* The threshold's verdict stands only if the evidence supports it. A change must be beyond
 * chance, and "same" needs samples that are precise enough to have shown a change. */
static void test_pairs(Comparison *comparison, const GArray *pairs, double threshold)
{
    double prior = pow(prior_drift * CLAMP(threshold / DEFAULT_THRESHOLD, 0.01, 1), 2);
    Noise steady = steady_drift(pairs, prior);
    Noise busy = busy_drift(pairs, prior, threshold);
    comparison->busy_machine = busy.variance > steady.variance;
    Noise drift = comparison->busy_machine ? busy : steady;
    ConfidenceLevel joint = {.tail = false_alarm_chance / 2 / pairs->len};
    ConfidenceLevel single = {.tail = false_alarm_chance};
    for (guint i = 0; i < pairs->len; i++) {
        const TestedPair *tested = &g_array_index(pairs, TestedPair, i);
        Pair *pair = tested->pair;
        double margin = noise_margin(noise_with_drift(tested, drift), &joint);
        pair->low = pair->ratio * exp(-margin);
        pair->high = pair->ratio * exp(margin);
        if (pair->verdict == VERDICT_SAME ? noise_margin(tested->noise, &single) > log1p(threshold)
                                          : fabs(tested->change) <= margin)
            pair->verdict = VERDICT_UNSURE;
    }
}

void verdict_decide_all(Comparison *comparison, double threshold)
{
    for (guint i = 0; i < comparison->pairs->len; i++)
        judge_untested(comparison, &g_array_index(comparison->pairs, Pair, i), threshold);
    g_autoptr(GArray) pairs = gather_testable(comparison);
    if (pairs->len)
        test_pairs(comparison, pairs, threshold);
}
