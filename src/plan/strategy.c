#include "plan/strategy.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "results/roofline.h"

static double amount_of(const Formula *formula, const Point *point)
{
    Value value;
    bool known = formula->expr && expr_eval_point(formula->expr, point, &value, NULL) == EXPR_OK &&
                 value_is_number(value);
    return known ? value_as_double(value) : NAN;
}

static double find_metric(const GArray *metrics, const char *name)
{
    g_autofree const char **names = g_new0(const char *, metrics->len + 1);
    for (guint i = 0; i < metrics->len; i++)
        names[i] = g_array_index(metrics, Metric, i).name;
    int found = text_find_name(name, names);
    return found < 0 ? NAN : g_array_index(metrics, Metric, found).value;
}

/* Adds the rates that the spec's `flops` and `bytes` give. With no point, they are 1. */
static void add_rates(GArray *metrics, const Spec *spec, const Point *point, double time_ms)
{
    if (spec->flops.expr)
        metrics_set(metrics, "GFLOP/s", point ? amount_of(&spec->flops, point) / time_ms / 1e6 : 1);
    if (spec->bytes.expr)
        metrics_set(metrics, "GB/s", point ? amount_of(&spec->bytes, point) / time_ms / 1e6 : 1);
}

static bool objective_follows_from_time(const Spec *spec)
{
    g_autoptr(GArray) rates = metrics_new();
    add_rates(rates, spec, NULL, 1);
    return !spec->tuning->objective || !isnan(find_metric(rates, spec->tuning->objective));
}

static bool check(const Method *method, const Spec *spec, const RunConfig *options,
                  const Split *split, GError **error)
{
    const Tuning *tuning = spec->tuning;
    if (method->seed && !g_ascii_string_to_unsigned(method->seed, 10, 0, G_MAXUINT64, NULL, NULL))
        return fail_input(error, "--seed: wants a whole number from 0 up, not '%s'", method->seed);
    if (options->race && options->repeat)
        return fail_input(error, "give --race or --repeat, not both");
    if (method->budget && split->plain)
        return fail_input(error,
                          "--budget: no parameter is known to be tunable; name them with --tune");
    if (tuning->priority.expr && method->races && !g_str_equal(method->strategy, "grid"))
        return fail_input(error,
                          "%s: priorities order a grid, so they do not go with the %s search",
                          tuning->priority.where, method->strategy);
    if ((tuning->enough_ms > 0 || tuning->share > 0) && !objective_follows_from_time(spec))
        return fail_input(error, "%s: good_enough is a time, but the objective is %s",
                          tuning->race_where, tuning->objective);
    bool has_roof =
        (tuning->gflops > 0 && spec->flops.expr) || (tuning->gbps > 0 && spec->bytes.expr);
    return !(tuning->share > 0) || has_roof ||
           fail_input(error,
                      "%s: good_enough needs gflops and the spec's flops, or gbps and its bytes",
                      tuning->race_where);
}

bool method_settle(Method *method, const Spec *spec, const RunConfig *options, const Split *split,
                   GError **error)
{
    const Tuning *tuning = spec->tuning;
    const SearchSettings *given = &options->search, *usual = &tuning->search;
    *method = (Method){
        .strategy = given->strategy ? given->strategy : usual->strategy,
        .budget = given->budget ? given->budget : usual->budget,
        .time_budget = given->time_budget > 0 ? given->time_budget : usual->time_budget,
        .seed = given->seed ? given->seed : usual->seed,
    };
    if (isinf(method->time_budget))
        method->time_budget = 0;
    if (!method->strategy)
        method->strategy =
            (method->budget || method->time_budget > 0) && !split->plain ? "auto" : "grid";
    bool usually = tuning->races ||
                   ((spec->kernel || spec->measure.from == MEASURE_WALL) && !tuning->never_races);
    method->races = (options->race || usually) && !options->repeat && !options->build_only;
    method->by_problem = method->budget || !g_str_equal(method->strategy, "grid") ||
                         (method->races && tuning->priority.expr);
    return check(method, spec, options, split, error);
}

double method_cost(const Spec *spec, const Point *point, double time_ms, const GArray *metrics)
{
    const Tuning *tuning = spec->tuning;
    if (!tuning->objective)
        return time_ms;
    g_autoptr(GArray) all = metrics_new();
    if (metrics)
        g_array_append_vals(all, metrics->data, metrics->len);
    add_rates(all, spec, point, time_ms);
    double value = find_metric(all, tuning->objective);
    if (isnan(value))
        return NAN;
    /* Racing go by ratios, which mean nothing at zero or below; there only the order is kept. */
    double positive = value > 0 ? value : 1e-30 / (1 - value);
    return tuning->maximise ? 1 / positive : positive;
}

double method_limit(const Spec *spec, const Point *point)
{
    const Tuning *tuning = spec->tuning;
    Bound bounds[] = {
        {amount_of(&spec->flops, point), spec->flops.expr ? tuning->gflops * 1e9 : 0,
         tuning->share},
        {amount_of(&spec->bytes, point), spec->bytes.expr ? tuning->gbps * 1e9 : 0, tuning->share},
    };
    double ms = tuning->enough_ms > 0 ? tuning->enough_ms : roofline_limit(bounds, 2, 0) * 1e3;
    double cost = ms > 0 ? method_cost(spec, point, ms, NULL) : 0;
    return cost > 0 ? cost : 0;
}
