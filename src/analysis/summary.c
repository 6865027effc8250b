#include "analysis/summary.h"

#include <math.h>

#include "base/stats.h"

const char *const summary_labels[SUMMARY_COUNT] = {"p50", "p90", "p95", "p99", "avg"};

/* Returns the key of a rate that a spec's `flops` or `bytes` gives, or NULL for any other
 * metric. */
static const char *formula_key(const char *metric)
{
    if (g_str_equal(metric, "GFLOP/s"))
        return "gflops_per_sec";
    return g_str_equal(metric, "GB/s") ? "bw_gbyte_sec" : NULL;
}

static bool is_rate(const char *metric)
{
    static const char *const endings[] = {"/s", "/s)", "/sec", "/sec)", "_per_sec", "_per_second"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(metric, endings[i]))
            return true;
    }
    return false;
}

static Summary summarise(const double *values, size_t count)
{
    return (Summary){{stats_percentile(values, count, 50), stats_percentile(values, count, 90),
                      stats_percentile(values, count, 95), stats_percentile(values, count, 99),
                      stats_mean(values, count)}};
}

/* Every sample did the same work. A formula's rate is that work over the median time, while a rate
 * that the benchmark reported is the median of its own rates. */
static Summary summarise_rate(const Table *table, size_t row, int metric)
{
    const Row *result = table_row(table, row);
    const double *samples = table_samples(table, row);
    g_autofree double *rates = g_new(double, result->sample_count);
    for (size_t i = 0; i < result->sample_count; i++)
        rates[i] = 1 / samples[i];
    double ms = formula_key(table_metric(table, metric)->name)
                    ? result->time_ms
                    : 1 / stats_median(rates, result->sample_count);
    for (size_t i = 0; i < result->sample_count; i++)
        rates[i] = table_metric_value(table, row, metric) * (ms / samples[i]);
    return summarise(rates, result->sample_count);
}

bool summary_of(const Table *table, size_t row, int metric, Summary *summary)
{
    const Row *result = table_row(table, row);
    if (result->status != STATUS_OK || !result->sample_count)
        return false;
    if (metric >= 0 && (isnan(table_metric_value(table, row, metric)) ||
                        !is_rate(table_metric(table, metric)->name)))
        return false;
    *summary = metric < 0 ? summarise(table_samples(table, row), result->sample_count)
                          : summarise_rate(table, row, metric);
    return true;
}

const char *summary_name(const Table *table, int metric)
{
    if (metric < 0)
        return "time_ms";
    const char *name = table_metric(table, metric)->name;
    return formula_key(name) ? formula_key(name) : name;
}
