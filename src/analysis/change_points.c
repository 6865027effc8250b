/* The logarithms of the series are fitted with flat stretches. Each value costs its squared
 * distance from its level, in units of the noise, and each change of level costs a penalty. The
 * cheapest fit is found by dynamic programming over a fixed set of levels.
 *
 * A value's cost is capped below the penalty, so one stray run is never a change. If the series has
 * such spikes the cap is lower for values of their size, since several in a row are likelier too.
 * The noise comes from the median step between neighbours, which a few real changes do not move. */
#include "analysis/change_points.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "base/stats.h"

enum { MOST_LEVELS = 1024 };
/* Between normal values, the median step is this many standard deviations. */
static const double median_step = 0.954;
/* A step of more than this many deviations is not noise. */
static const double jump = 4;

typedef struct {
    const double *logs;
    size_t count;
    double noise, penalty;
    size_t spikes;
    double largest_spike;
} Fit;

/* A short series may look quiet by luck, so its estimate is raised. */
static double estimate_noise(const double *logs, size_t count, double threshold)
{
    g_autofree double *steps = g_new(double, count - 1);
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = fabs(logs[i] - logs[i - 1]);
    double noise = stats_median(steps, count - 1) / median_step;
    return fmax(noise * (1 + 4 / (double)count), fmax(log1p(threshold) / 4, 1e-9));
}

static void find_spikes(Fit *fit)
{
    for (size_t i = 1; i + 1 < fit->count; i++) {
        double rise = fit->logs[i] - fit->logs[i - 1], fall = fit->logs[i] - fit->logs[i + 1];
        double size = fmin(fabs(rise), fabs(fall));
        if (rise * fall > 0 && size > jump * fit->noise) {
            fit->spikes++;
            fit->largest_spike = fmax(fit->largest_spike, size);
        }
    }
}

static double cost_of(const Fit *fit, double distance)
{
    double cost = fmin(pow(distance / fit->noise, 2), 0.95 * fit->penalty);
    if (fabs(distance) >= 1.5 * fit->largest_spike)
        return cost;
    return fmin(cost, 1 + 2 * log((double)fit->count / (double)fit->spikes));
}

/* The levels are values of the series, at least half a deviation apart. */
static GArray *choose_levels(const Fit *fit)
{
    g_autofree double *sorted = g_memdup2(fit->logs, fit->count * sizeof(double));
    stats_sort(sorted, fit->count);
    double gap = fmax(fit->noise / 2, (sorted[fit->count - 1] - sorted[0]) / MOST_LEVELS);
    GArray *levels = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < fit->count; i++) {
        if (!i || sorted[i] >= g_array_index(levels, double, levels->len - 1) + gap)
            g_array_append_val(levels, sorted[i]);
    }
    return levels;
}

/* The cheapest fit of the values so far that ends at some level. */
typedef struct {
    double cost;
    size_t start; /* of its last stretch */
} Ending;

/* Marks the first value of each stretch in `starts`. */
static void fit_stretches(const Fit *fit, bool *starts)
{
    g_autoptr(GArray) levels = choose_levels(fit);
    g_autofree Ending *by_level = g_new0(Ending, levels->len);
    g_autofree Ending *best = g_new0(Ending, fit->count);
    for (size_t i = 0; i < fit->count; i++) {
        best[i].cost = INFINITY;
        for (guint level = 0; level < levels->len; level++) {
            Ending *ending = &by_level[level];
            if (i && best[i - 1].cost + fit->penalty < ending->cost)
                *ending = (Ending){best[i - 1].cost + fit->penalty, i};
            ending->cost += cost_of(fit, fit->logs[i] - g_array_index(levels, double, level));
            if (ending->cost < best[i].cost)
                best[i] = *ending;
        }
    }
    for (size_t end = fit->count; end > 0; end = best[end - 1].start)
        starts[best[end - 1].start] = true;
}

/* The newest run has none after it to bear it out. It is a change only if it is far from a series
 * that has never strayed. */
static bool ends_in_jump(const Fit *fit)
{
    enum { LEAST_RUNS = 5 };
    const double *last = &fit->logs[fit->count - 1];
    return fit->count >= LEAST_RUNS && fabs(last[0] - last[-1]) > 3 * jump * fit->noise &&
           fabs(last[-1] - last[-2]) < jump * fit->noise;
}

static size_t end_of_stretch(const bool *starts, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && !starts[end])
        end++;
    return end;
}

/* Sets the levels, and returns the start of the stretch that is nearest to the one before, or 0. */
static size_t set_levels(const double *values, size_t count, const bool *starts, double *levels)
{
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t start = 0, end; start < count; start = end) {
        end = end_of_stretch(starts, count, start);
        double median = stats_median(values + start, end - start);
        for (size_t i = start; i < end; i++)
            levels[i] = median;
        if (start && fabs(log(median / levels[start - 1])) < least) {
            least = fabs(log(median / levels[start - 1]));
            nearest = start;
        }
    }
    return nearest;
}

void change_points_find(const double *values, size_t count, double threshold, double *levels)
{
    g_autofree bool *starts = g_new0(bool, count);
    g_autofree double *logs = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(values[i]);
    if (count > 2) {
        Fit fit = {logs, count, estimate_noise(logs, count, threshold),
                   .penalty = 6 + 2.5 * log((double)count)};
        find_spikes(&fit);
        fit_stretches(&fit, starts);
        starts[count - 1] |= !fit.spikes && ends_in_jump(&fit);
    }
    for (size_t start; (start = set_levels(values, count, starts, levels));) {
        if (fabs(log(levels[start] / levels[start - 1])) > log1p(threshold))
            break;
        starts[start] = false;
    }
}
