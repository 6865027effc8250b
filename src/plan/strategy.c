#include "plan/strategy.h"

#include <math.h>

#include "base/error.h"
#include "results/objective.h"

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
    if (method->budget == BUDGET_AUTO && !g_str_equal(method->strategy, "auto"))
        return fail_input(error, "--budget auto needs the search auto, not %s", method->strategy);
    if (tuning->priority.expr && method->races && !g_str_equal(method->strategy, "grid"))
        return fail_input(error,
                          "%s: priorities order a grid, so they do not go with the %s search",
                          tuning->priority.where, method->strategy);
    if ((tuning->enough_ms > 0 || tuning->share > 0) && !objective_follows_from_time(spec))
        return fail_input(error, "%s: good_enough is a time, but the objective is %s",
                          tuning->race_where, objective_name(tuning->objective));
    bool is_measured = tuning_needs_peaks(tuning);
    bool has_roof = ((is_measured || tuning->gflops > 0) && spec->flops.expr) ||
                    ((is_measured || tuning->gbps > 0) && spec->bytes.expr);
    return !(tuning->share > 0) || has_roof ||
           fail_input(error, "%s: good_enough needs %s", tuning->race_where,
                      is_measured ? "the spec's flops or bytes"
                                  : "gflops and the spec's flops, or gbps and its bytes");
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
    method->has_final = !method->races && !tuning->never_races && !options->repeat &&
                        !options->profile && !options->build_only && !split->plain;
    method->by_problem = method->budget || !g_str_equal(method->strategy, "grid") ||
                         (method->races && tuning->priority.expr);
    return check(method, spec, options, split, error);
}
