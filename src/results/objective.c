#include "results/objective.h"

#include "base/text.h"
#include "results/metrics.h"
#include "spec/tuning.h"

/* Each input without a cost multiplies a config's combined cost by this. A factor, unlike a
 * failure, keeps the order of the configs when all of them lack the same input. */
static const double missing_input_penalty = 1e9;

bool objective_find_column(Objective objective, const Table *table, int *column)
{
    *column = OBJECTIVE_TIME;
    if (!objective.metric)
        return true;
    g_autofree const char **names = g_new0(const char *, table->metrics->len + 1);
    for (int i = 0; i < (int)table->metrics->len; i++)
        names[i] = table_metric(table, i)->name;
    int found = text_find_name(objective.metric, names);
    if (found >= 0)
        *column = found;
    return found >= 0;
}

bool objective_column_is_maximised(const Table *table, int column)
{
    if (column == OBJECTIVE_TIME)
        return false;
    Objectives own = run_objectives(table->run);
    for (int i = 0, found; i < own.count; i++) {
        if (objective_find_column(own.all[i], table, &found) && found == column)
            return own.all[i].maximise;
    }
    return objective_guess(table_metric(table, column)->name).maximise;
}

static double find_metric(const GArray *metrics, const char *name)
{
    g_autofree const char **names = g_new0(const char *, metrics->len + 1);
    for (guint i = 0; i < metrics->len; i++)
        names[i] = g_array_index(metrics, Metric, i).name;
    int found = text_find_name(name, names);
    return found < 0 ? NAN : g_array_index(metrics, Metric, found).value;
}

bool objective_follows_from_time(const Spec *spec)
{
    const char *metric = spec->tuning->objective.metric;
    g_autoptr(GArray) rates = metrics_new();
    if (spec->flops.expr)
        metrics_set(rates, METRIC_GFLOPS, 1);
    if (spec->bytes.expr)
        metrics_set(rates, METRIC_GBPS, 1);
    return !metric || !isnan(find_metric(rates, metric));
}

/* Costs are compared by their ratios, which mean nothing at zero or below. Such values keep their
 * order. */
double objective_cost_of_value(Objective objective, double value)
{
    double positive = value > 0 ? value : 1e-30 / (1 - value);
    return objective_ratio(objective, positive, 1);
}

double objective_cost_among(Objective objective, double time_ms, const GArray *metrics)
{
    if (!objective.metric)
        return time_ms;
    double value = find_metric(metrics, objective.metric);
    return isnan(value) ? NAN : objective_cost_of_value(objective, value);
}

double objective_cost(const Spec *spec, const Point *point, double time_ms, const GArray *metrics)
{
    Objective objective = spec->tuning->objective;
    if (!objective.metric)
        return time_ms;
    g_autoptr(GArray) all = metrics_new();
    if (metrics)
        g_array_append_vals(all, metrics->data, metrics->len);
    metrics_derive(all, spec, point, time_ms);
    return objective_cost_among(objective, time_ms, all);
}

double objective_combine(const GArray *costs)
{
    double sum = 0;
    int missing = 0;
    for (guint i = 0; i < costs->len; i++) {
        double cost = g_array_index(costs, InputCost, i).cost;
        if (isnan(cost))
            missing++;
        else
            sum += cost;
    }
    return sum > 0 ? fmin(sum * pow(missing_input_penalty, missing), G_MAXDOUBLE) : NAN;
}

static bool is_usable(const RooflineBound *bound)
{
    return isnormal(bound->peak) && bound->peak > 0 && isnormal(bound->share) && bound->share > 0 &&
           isfinite(bound->amount);
}

double objective_roofline(const RooflineBound *bounds, int count)
{
    double seconds = 0;
    for (const RooflineBound *bound = bounds; bound < bounds + count; bound++) {
        if (is_usable(bound))
            seconds = fmax(seconds, bound->amount / bound->peak / bound->share);
    }
    return seconds;
}

double objective_good_enough(const Spec *spec, const Point *point, double gflops, double gbps)
{
    const Tuning *tuning = spec->tuning;
    RooflineBound bounds[] = {
        {expr_number_at(spec->flops.expr, point), gflops * 1e9, tuning->share},
        {expr_number_at(spec->bytes.expr, point), gbps * 1e9, tuning->share},
    };
    double ms = tuning->enough_ms;
    if (!(ms > 0))
        ms = objective_roofline(bounds, G_N_ELEMENTS(bounds)) * 1e3;
    double cost = ms > 0 ? objective_cost(spec, point, ms, NULL) : 0;
    return cost > 0 ? cost : 0;
}
