#include "search/samples.h"

#include <math.h>

#include "base/stats.h"

enum { DROP_FIRST_FROM = 3, STALLS_TO_CONVERGE = 2 };
static const double progress = 0.98, weight_of_best = 0.8;

Samples samples_new(void)
{
    return (Samples){.costs = g_array_new(false, false, sizeof(double))};
}

void samples_clear(Samples *samples)
{
    g_clear_pointer(&samples->costs, g_array_unref);
}

void samples_add(Samples *samples, double cost)
{
    double before = samples_best(samples);
    g_array_append_val(samples->costs, cost);
    bool fresh = samples_count(samples) == DROP_FIRST_FROM || isnan(before) ||
                 samples_best(samples) < before * progress;
    samples->stalls = fresh ? 0 : samples->stalls + 1;
}

int samples_count(const Samples *samples)
{
    return (int)samples->costs->len;
}

const double *samples_trusted(const Samples *samples, int *count)
{
    const double *costs = (const double *)samples->costs->data;
    bool drops = !samples->keeps_first && samples_count(samples) >= DROP_FIRST_FROM;
    *count = samples_count(samples) - drops;
    return drops ? costs + 1 : costs;
}

double samples_best(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    double best = NAN;
    for (int i = 0; i < count; i++)
        best = fmin(best, costs[i]);
    return best;
}

double samples_median(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    return stats_median(costs, count);
}

double samples_scatter(const Samples *samples)
{
    int count;
    const double *costs = samples_trusted(samples, &count);
    double median = stats_median(costs, count);
    g_autofree double *gaps = g_new(double, count);
    for (int i = 0; i < count; i++)
        gaps[i] = fabs(costs[i] / median - 1);
    return 1.4826 * stats_median(gaps, count);
}

bool samples_converged(const Samples *samples)
{
    return samples->stalls >= STALLS_TO_CONVERGE;
}

int samples_under(const Samples *samples, double limit)
{
    int under = 0;
    for (int i = 0; i < samples_count(samples); i++)
        under += g_array_index(samples->costs, double, i) <= limit;
    return under;
}

double samples_score(const Samples *samples)
{
    int count;
    const double *trusted = samples_trusted(samples, &count);
    if (!count)
        return INFINITY;
    g_autofree double *costs = g_memdup2(trusted, count * sizeof(double));
    stats_sort(costs, count);
    double mean = stats_mean(costs, count), squares = 0;
    for (int i = 0; i < count; i++)
        squares += (costs[i] - mean) * (costs[i] - mean);
    double typical = costs[0] * weight_of_best + costs[count / 2] * (1 - weight_of_best);
    return typical * (1 + sqrt(squares / count) / mean);
}
