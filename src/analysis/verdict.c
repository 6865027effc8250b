/* A point has changed if its median moved by more than the threshold, and by more than chance
 * would move any one of the points. Chance has two parts: the noise that the samples show, and
 * the drift between runs (heat, memory layout, neighbours), which they cannot show. Drift is read
 * from how the points scatter, and from how widely the samples spread. docs/comparisons.md gives
 * the method and its limits. */
#include "analysis/verdict.h"

#include <math.h>

#include "analysis/noise.h"
#include "analysis/scatter.h"
#include "base/stats.h"

/* The chance of any alarm in a comparison of the same code, shared out among its points. */
static const double false_alarm_chance = 0.05;
/* Drift is presumed to be 1% in each run, a belief that weighs as much as so many points. Whoever
 * sets a finer threshold vouches for a quieter machine, and the presumption shrinks with it. */
static const double presumed_drift = 0.0141, presumption_weight = 20;
/* On a steady machine, scatter beyond this is the work of the change. */
static const double most_drift = 0.05;
/* A point so many deviations from the common change has changed, and says nothing of drift. */
static const double outlier_deviations = 3;

/* A pair with samples enough on both sides. */
typedef struct {
    Pair *pair;
    double change; /* the log of its ratio */
    Noise noise;   /* of that, from the samples alone */
    double spread; /* the variance of one sample, averaged over the two runs */
    bool wanders;  /* in either run */
} Trial;

static Status status_of(const Ranking *ranking, guint32 row)
{
    return row == NO_ROW ? STATUS_SKIPPED : table_row(ranking->table, row)->status;
}

/* A point that was not measured is as good as absent. */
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
    pair->ratio = table_row(comparison->other->table, pair->new_row)->time_ms /
                  table_row(comparison->base->table, pair->base_row)->time_ms;
    pair->verdict = judge_by_threshold(pair->ratio, threshold);
}

/* Of Trial. */
static GArray *gather_trials(const Comparison *comparison)
{
    GArray *trials = g_array_new(false, false, sizeof(Trial));
    g_autofree Noise *base = g_new0(Noise, comparison->pairs->len);
    g_autofree Noise *other = g_new0(Noise, comparison->pairs->len);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        Trial trial = {pair, .change = log(pair->ratio)};
        if (!isfinite(trial.change))
            continue;
        base[trials->len] = noise_of_samples(comparison->base->table, pair->base_row);
        other[trials->len] = noise_of_samples(comparison->other->table, pair->new_row);
        if (base[trials->len].freedom > 0 && other[trials->len].freedom > 0)
            g_array_append_val(trials, trial);
    }
    Noise usual_base = noise_typical(base, trials->len);
    Noise usual_other = noise_typical(other, trials->len);
    for (guint i = 0; i < trials->len; i++) {
        Trial *trial = &g_array_index(trials, Trial, i);
        trial->noise =
            noise_add(noise_of_median(base[i], usual_base), noise_of_median(other[i], usual_other));
        trial->wanders = noise_wanders(comparison->base->table, trial->pair->base_row) ||
                         noise_wanders(comparison->other->table, trial->pair->new_row);
        trial->spread = (MAX(base[i].variance, usual_base.variance) +
                         MAX(other[i].variance, usual_other.variance)) /
                        2;
    }
    return trials;
}

static double common_change(const GArray *trials)
{
    g_autofree double *changes = g_new(double, trials->len);
    for (guint i = 0; i < trials->len; i++)
        changes[i] = g_array_index(trials, Trial, i).change;
    return stats_median(changes, trials->len);
}

/* The scatter that the samples' noise leaves unexplained. Each round weighs the points by the
 * last round's answer, so that noisy and changed ones count for little or nothing. */
static Noise steady_drift(const GArray *trials, double presumed)
{
    double common = common_change(trials);
    Noise drift = {.variance = presumed};
    for (int round = 0; round < 12; round++) {
        double sum = presumption_weight * presumed, weights = presumption_weight;
        for (guint i = 0; i < trials->len; i++) {
            const Trial *trial = &g_array_index(trials, Trial, i);
            double expected = drift.variance + trial->noise.variance;
            double scatter = (trial->change - common) * (trial->change - common);
            if (scatter > outlier_deviations * outlier_deviations * expected)
                continue;
            double weight = (drift.variance / expected) * (drift.variance / expected);
            sum += weight * (scatter - trial->noise.variance);
            weights += weight;
        }
        drift = (Noise){CLAMP(sum / weights, presumed / 9, most_drift * most_drift), weights};
    }
    return drift;
}

/* Samples that repeat exactly are counts or a model's figures, which no load disturbs.
 * Samples that wander, at a tenth of the points, show a restless machine outright. */
static Noise restless_drift(const GArray *trials, double presumed, double threshold)
{
    g_autofree Move *moves = g_new(Move, trials->len);
    bool exact = true;
    guint wandering = 0;
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = &g_array_index(trials, Trial, i);
        moves[i] = (Move){trial->change, trial->noise.variance + presumed};
        exact &= trial->spread < 1e-20;
        wandering += trial->wanders;
    }
    Noise drift = exact ? (Noise){0} : scatter_drift(moves, trials->len, log1p(threshold));
    if (drift.variance == 0 && wandering * 10 >= trials->len)
        return scatter_about(moves, trials->len, common_change(trials));
    return drift;
}

/* Whatever moves single samples may as well move a whole execution. */
static Noise noise_with_drift(const Trial *trial, Noise drift)
{
    drift.variance = MAX(drift.variance, trial->spread);
    return noise_add(trial->noise, drift);
}

/* The threshold's verdict stands if the evidence bears it out: a change must be beyond chance,
 * and sameness needs samples that are fine enough to have shown a change. */
static void test_trials(Comparison *comparison, const GArray *trials, double threshold)
{
    double presumed = pow(presumed_drift * CLAMP(threshold / DEFAULT_THRESHOLD, 0.01, 1), 2);
    Noise steady = steady_drift(trials, presumed);
    Noise restless = restless_drift(trials, presumed, threshold);
    comparison->restless = restless.variance > steady.variance;
    Noise drift = comparison->restless ? restless : steady;
    NoiseLevel all = {.tail = false_alarm_chance / 2 / trials->len};
    NoiseLevel one = {.tail = false_alarm_chance};
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = &g_array_index(trials, Trial, i);
        Pair *pair = trial->pair;
        double margin = noise_margin(noise_with_drift(trial, drift), &all);
        pair->low = pair->ratio * exp(-margin);
        pair->high = pair->ratio * exp(margin);
        if (pair->verdict == VERDICT_SAME ? noise_margin(trial->noise, &one) > log1p(threshold)
                                          : fabs(trial->change) <= margin)
            pair->verdict = VERDICT_UNSURE;
    }
}

void verdicts_decide(Comparison *comparison, double threshold)
{
    for (guint i = 0; i < comparison->pairs->len; i++)
        judge_untested(comparison, &g_array_index(comparison->pairs, Pair, i), threshold);
    g_autoptr(GArray) trials = gather_trials(comparison);
    if (trials->len)
        test_trials(comparison, trials, threshold);
}
