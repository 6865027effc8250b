#include "analysis/noise.h"

#include <math.h>

#include "base/stats.h"

/* A spike is clipped to this many robust deviations from the median, but no closer than the
 * least bound. */
static const double spike_deviations = 5, least_spike_bound = 0.05;
/* Fewer samples than this cannot tell a spike from noise. */
enum { SAMPLES_TO_SEE_SPIKES = 5 };
/* A variance this many times the typical one is the row's own, not bad luck. */
static const double unusual_variance = 4;
/* A smaller shift of level is no sign of a busy machine. */
static const double least_shift = 0.05;

static void clip_spikes(double *logs, size_t count)
{
    double middle = stats_median(logs, count);
    double deviation = 1.4826 * stats_median_distance(logs, count);
    double bound = MAX(spike_deviations * deviation, least_spike_bound);
    for (size_t i = 0; i < count; i++)
        logs[i] = CLAMP(logs[i], middle - bound, middle + bound);
}

Noise noise_of_values(Series samples)
{
    size_t count = samples.count;
    if (count < NOISE_MIN_SAMPLES)
        return (Noise){0};
    g_autofree double *logs = g_new(double, count);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(samples.values[i]);
        if (!isfinite(logs[i]))
            return (Noise){0};
        lowest = MIN(lowest, logs[i]);
        highest = MAX(highest, logs[i]);
    }
    if (count >= SAMPLES_TO_SEE_SPIKES && highest - lowest > least_spike_bound)
        clip_spikes(logs, count);
    double deviation = stats_deviation(logs, count);
    return (Noise){deviation * deviation, (double)count - 1};
}

Noise noise_of_samples(const Table *table, size_t row)
{
    return noise_of_values(noise_samples(table, row));
}

/* Estimates a sample's deviation from the steps between neighbours, which a shift of level
 * hardly affects. */
static double step_deviation(const double *samples, size_t count)
{
    g_autofree double *steps = g_new(double, count - 1);
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = fabs(log(samples[i] / samples[i - 1]));
    return 1.048 * stats_median(steps, count - 1);
}

bool noise_has_level_shift(Series samples)
{
    enum { BLOCKS = 5, LEAST_BLOCK = 4, DEVIATIONS = 5 };
    size_t count = samples.count, block = count / BLOCKS;
    if (block < LEAST_BLOCK)
        return false;
    double lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        double level = stats_median(samples.values + i * block, block);
        lowest = MIN(lowest, level);
        highest = MAX(highest, level);
    }
    double shift = log(highest / lowest);
    return shift > least_shift && shift > DEVIATIONS * step_deviation(samples.values, count) *
                                              sqrt(G_PI_2 / (double)block);
}

/* This takes the median, so that one very noisy row does not affect the rest. That costs about
 * half of the degrees of freedom. */
Noise noise_typical(const Noise *noises, size_t count)
{
    g_autofree double *variances = g_new(double, count);
    size_t known = 0;
    double freedom = 0;
    for (size_t i = 0; i < count; i++) {
        if (noises[i].freedom == 0)
            continue;
        /* A sample variance's median is this share of its mean, cubed (Wilson and Hilferty). */
        double root = 1 - 2 / (9 * noises[i].freedom);
        variances[known++] = noises[i].variance / (root * root * root);
        freedom += noises[i].freedom;
    }
    return known ? (Noise){stats_median(variances, known), freedom / 2} : (Noise){0};
}

Noise noise_of_median(Noise own, Noise typical)
{
    bool usual = own.variance <= unusual_variance * typical.variance;
    return (Noise){MAX(own.variance, typical.variance) * G_PI_2 / (own.freedom + 1),
                   usual ? MAX(own.freedom, typical.freedom) : own.freedom};
}

/* The degrees of freedom come from the Welch-Satterthwaite equation. */
Noise noise_add(Noise a, Noise b)
{
    double variance = a.variance + b.variance;
    double denominator = a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom;
    return (Noise){variance,
                   denominator > 0 ? variance * variance / denominator : a.freedom + b.freedom};
}

double noise_margin(Noise noise, ConfidenceLevel *level)
{
    int most = G_N_ELEMENTS(level->critical) - 1;
    int freedom = (int)CLAMP(noise.freedom + 0.5, 1, most);
    if (level->critical[freedom] == 0)
        level->critical[freedom] = stats_t_critical(level->tail, freedom);
    return level->critical[freedom] * sqrt(noise.variance);
}
