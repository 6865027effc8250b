#include "plan/strategy.h"

#include <math.h>

#include "base/error.h"
#include "results/objective.h"

static bool check_cover(const Method *method, const Spec *spec, const RunConfig *options,
                        const Split *split, GError **error)
{
    if (split->plain)
        return fail_input(error,
                          "--cover: no parameter is known to be tunable; name them with --tune");
    if (!g_str_equal(method->strategy, "auto"))
        return fail_input(error, "--cover needs the search auto, not %s", method->strategy);
    if (options->search.budget == BUDGET_AUTO)
        return fail_input(error, "--cover needs a number as its budget, or none");
    if (options->slurm || options->parts > 1 || options->build_only || options->run_only)
        return fail_input(error, "--cover learns from each result of every problem, so it does not "
                                 "go with --slurm, --partition, --build or --run-only");
    return !spec->tuning->further.count ||
           fail_input(error, "--cover needs one objective; make the others constraints");
}

static bool check(const Method *method, const Spec *spec, const RunConfig *options,
                  const Split *split, GError **error)
{
    const Tuning *tuning = spec->tuning;
    if (method->seed && !g_ascii_string_to_unsigned(method->seed, 10, 0, G_MAXUINT64, NULL, NULL))
        return fail_input(error, "--seed: wants a whole number from 0 up, not '%s'", method->seed);
    if (options->race && options->repeat)
        return fail_input(error, "give --race or --repeat, not both");
    if (options->cover && !check_cover(method, spec, options, split, error))
        return false;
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
    if ((tuning->enough_ms > 0 || tuning->share > 0) && (tuning->further.count || options->cover))
        return fail_input(error, "%s: good_enough does not go with %s", tuning->race_where,
                          options->cover ? "--cover" : "several objectives");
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
    if (options->cover && !given->strategy)
        method->strategy = "auto";
    if (!method->strategy)
        method->strategy =
            (method->budget || method->time_budget > 0) && !split->plain ? "auto" : "grid";
    bool usually = tuning->races ||
                   ((spec->kernel || spec->measure.from == MEASURE_WALL) && !tuning->never_races);
    method->races = (options->race || usually) && !options->repeat && !options->build_only;
    method->eliminates = method->races && !tuning->further.count && !options->cover;
    method->has_final = !method->races && !tuning->never_races && !options->repeat &&
                        !options->profile && !options->build_only && !split->plain;
    method->by_problem = method->budget || !g_str_equal(method->strategy, "grid") ||
                         (method->races && tuning->priority.expr);
    return check(method, spec, options, split, error);
}
