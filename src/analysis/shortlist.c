#include "analysis/shortlist.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/stats.h"

enum { MAX_CHOICES = 24, MAX_WITH_FALLBACKS = 32, CONFIGS_FOR_TILINGS = 24, VARIANTS = 2 };

/* A config that was not measured is taken to lose at least this much. */
static const double unmeasured_loss = 0.25;

/* A search measures mostly good configs, so one that it skipped is taken to be no better than their
 * median. */
static void estimate_by_median(Estimates *estimates, size_t shape)
{
    const Workload *workload = estimates->workload;
    g_autofree double *known = g_new0(double, workload->configs);
    size_t count = 0;
    for (size_t config = 0; config < workload->configs; config++) {
        if (isfinite(workload_loss(workload, shape, config)))
            known[count++] = workload_loss(workload, shape, config);
    }
    if (count < workload->configs)
        stats_sort(known, count);
    for (size_t config = 0; config < workload->configs; config++) {
        double loss = workload_loss(workload, shape, config);
        bool fails = isinf(loss) || workload->is_wrong[config] ||
                     (isnan(loss) && !workload_allows(workload, shape, config));
        loss = isnan(loss) ? MAX(known[count / 2], unmeasured_loss) : loss;
        estimates->losses[shape * workload->configs + config] =
            fails ? FAILURE_LOSS : MIN(loss, FAILURE_LOSS - 1);
    }
}

/* Sets the effects of the shapes, or of the configs, to the mean of what the others leave. */
static void fit_effects(const Estimates *estimates, bool of_shapes, double *effects,
                        const double *others, double *counts)
{
    const Workload *workload = estimates->workload;
    size_t size = of_shapes ? workload->shapes : workload->configs;
    memset(effects, 0, size * sizeof *effects);
    memset(counts, 0, size * sizeof *counts);
    for (guint i = 0; i < estimates->shapes->len; i++) {
        size_t shape = select_at(estimates->shapes, i);
        for (size_t config = 0, cell = shape * workload->configs; config < workload->configs;
             config++, cell++) {
            if (!isfinite(workload->losses[cell]))
                continue;
            size_t at = of_shapes ? shape : config;
            double left = workload->losses[cell] - estimates->wastes[cell] -
                          others[of_shapes ? config : shape];
            effects[at] += (left - effects[at]) / ++counts[at];
        }
    }
}

/* With tilings, a loss is about the sum of the shape's effect, the config's and the waste. A margin
 * is added, which is larger the less often the config was measured. */
static void estimate_by_effects(Estimates *estimates)
{
    enum { ROUNDS = 4 };
    const Workload *workload = estimates->workload;
    g_autofree double *of_shape = g_new0(double, workload->shapes),
                      *of_config = g_new0(double, workload->configs);
    g_autofree double *counts = g_new0(double, workload->shapes + workload->configs);
    for (int round = 0; round < ROUNDS; round++) {
        fit_effects(estimates, true, of_shape, of_config, counts);
        fit_effects(estimates, false, of_config, of_shape, counts);
    }
    for (guint i = 0; i < estimates->shapes->len; i++) {
        size_t shape = select_at(estimates->shapes, i);
        for (size_t config = 0, cell = shape * workload->configs; config < workload->configs;
             config++, cell++) {
            if (!isnan(workload->losses[cell]) || estimates->losses[cell] == FAILURE_LOSS)
                continue;
            double loss = MAX(of_shape[shape] + of_config[config] + estimates->wastes[cell], 0) +
                          unmeasured_loss / sqrt(counts[config]);
            estimates->losses[cell] = MIN(loss, FAILURE_LOSS - 1);
        }
    }
}

/* Each line of the matrix has a loss for each config, times the line's share. */
static void add_greedily(GArray *choices, const GArray *lines, size_t configs, double least_gain)
{
    size_t count = lines->len / configs;
    const double *losses = (const void *)lines->data;
    g_autofree double *least = g_new0(double, count), *gains = g_new(double, configs);
    for (size_t i = 0; i < lines->len; i++)
        least[i / configs] = MAX(least[i / configs], losses[i]);
    while (choices->len < MAX_CHOICES) {
        memset(gains, 0, configs * sizeof *gains);
        for (size_t i = 0; i < count; i++) {
            for (size_t config = 0; config < configs; config++)
                gains[config] += MAX(least[i] - losses[i * configs + config], 0);
        }
        guint32 best = 0;
        for (guint32 config = 1; config < configs; config++)
            best = gains[config] > gains[best] ? config : best;
        if (choices->len && gains[best] <= least_gain)
            return;
        g_array_append_val(choices, best);
        for (size_t i = 0; i < count; i++)
            least[i] = MIN(least[i], losses[i * configs + best]);
    }
}

/* Adds a shape's line. A variant of it takes the sizes of its tiled dimensions from other shapes,
 * so that the choices have tiles for the combinations that were not tuned. */
static void add_line(const Estimates *estimates, GArray *lines, guint index, guint variant)
{
    const Workload *workload = estimates->workload;
    size_t shape = select_at(estimates->shapes, index), first = lines->len,
           count = estimates->shapes->len;
    g_autofree double *sizes =
        g_memdup2(workload_sizes(workload, shape), workload->dimensions->len * sizeof *sizes);
    guint32 state = index * VARIANTS + variant;
    for (guint i = 0; variant && i < estimates->tilings->len; i++) {
        guint d = g_array_index(estimates->tilings, Tiling, i).dimension;
        state = state * 2654435761U + 12345;
        sizes[d] = workload_sizes(workload, select_at(estimates->shapes, (state >> 16) % count))[d];
    }
    g_array_append_vals(lines, estimates->losses + shape * workload->configs, workload->configs);
    for (size_t config = 0; config < workload->configs; config++) {
        double *loss = &g_array_index(lines, double, first + config);
        if (variant && *loss < FAILURE_LOSS)
            *loss += log(tilings_pad(workload, estimates->tilings, sizes, config, 1)) -
                     estimates->wastes[shape * workload->configs + config];
        *loss *= estimates_share(estimates, shape) / (variant ? VARIANTS : 1);
    }
}

static GArray *choose_fast(const Estimates *estimates)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(double));
    guint variants = estimates->tilings ? VARIANTS * (estimates->tilings->len > 0) : 0;
    for (guint i = 0; i < estimates->shapes->len; i++) {
        for (guint variant = 0; variant <= variants; variant++)
            add_line(estimates, lines, i, variant);
    }
    GArray *choices = g_array_new(false, false, sizeof(guint32));
    add_greedily(choices, lines, estimates->workload->configs, LEAST_GAIN * estimates->total_share);
    return choices;
}

static double *sum_losses(const Estimates *estimates)
{
    size_t configs = estimates->workload->configs;
    double *totals = g_new0(double, configs);
    for (guint i = 0; i < estimates->shapes->len; i++) {
        size_t shape = select_at(estimates->shapes, i);
        for (size_t config = 0; config < configs; config++)
            totals[config] +=
                estimates->losses[shape * configs + config] * estimates_share(estimates, shape);
    }
    return totals;
}

/* Returns some configs that win, and some that do well on all shapes. */
static GArray *list_better(const Estimates *estimates)
{
    GArray *configs = choose_fast(estimates);
    g_autofree double *totals = sum_losses(estimates);
    for (guint i = 0; i < configs->len; i++)
        totals[select_at(configs, i)] = INFINITY;
    for (int i = 0; i < CONFIGS_FOR_TILINGS && configs->len < estimates->workload->configs; i++) {
        guint32 best = 0;
        for (guint32 config = 1; config < estimates->workload->configs; config++)
            best = totals[config] < totals[best] ? config : best;
        g_array_append_val(configs, best);
        totals[best] = INFINITY;
    }
    return configs;
}

Estimates *estimates_new(const Workload *workload, const GArray *shapes, const GArray *configs)
{
    size_t size = workload->shapes * workload->configs;
    Estimates *estimates = g_new(Estimates, 1);
    *estimates = (Estimates){workload, shapes, .losses = g_new0(double, size),
                             .wastes = g_new0(double, size)};
    for (guint i = 0; i < shapes->len; i++) {
        estimate_by_median(estimates, select_at(shapes, i));
        estimates->total_share += estimates_share(estimates, select_at(shapes, i));
    }
    g_autoptr(GArray) better = configs ? NULL : list_better(estimates);
    estimates->tilings = tilings_find(workload, shapes, configs ? configs : better);
    if (!estimates->tilings->len)
        return estimates;
    for (size_t cell = 0; cell < size; cell++)
        estimates->wastes[cell] = log(tilings_pad(
            workload, estimates->tilings, workload_sizes(workload, cell / workload->configs),
            cell % workload->configs, 1));
    estimate_by_effects(estimates);
    return estimates;
}

void estimates_free(Estimates *estimates)
{
    g_array_unref(estimates->tilings);
    g_free(estimates->losses);
    g_free(estimates->wastes);
    g_free(estimates);
}

GArray *shortlist_make(const Estimates *estimates)
{
    const Workload *workload = estimates->workload;
    GArray *choices = choose_fast(estimates);
    g_autofree double *totals = sum_losses(estimates);
    for (size_t probe = workload->shapes;
         probe < workload->shapes_with_probes && choices->len < MAX_WITH_FALLBACKS; probe++) {
        bool is_served = false;
        for (guint i = 0; i < choices->len && !is_served; i++)
            is_served = workload_allows(workload, probe, select_at(choices, i));
        guint32 best = NO_ROW;
        for (guint32 config = 0; config < workload->configs && !is_served; config++) {
            if ((best == NO_ROW || totals[config] < totals[best]) && !workload->is_wrong[config] &&
                workload_allows(workload, probe, config))
                best = config;
        }
        if (best != NO_ROW)
            g_array_append_val(choices, best);
    }
    return choices;
}
