#include "core/remeasure.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/units.h"
#include "core/reproduce.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "engine/engine.h"
#include "runner/runner.h"

/* One of the two runs, and all that its plan borrows. */
typedef struct {
    Ranked *ranked;
    GPtrArray *files;
    RunConfig *stored, *config;
    Spec *spec;
    KernelReference *reference;
    Plan *plan;
} Original;

static void original_clear(Original *original)
{
    plan_free(original->plan);
    if (original->reference)
        original->spec->kernel->reference = original->reference;
    g_clear_pointer(&original->spec, spec_free);
    run_config_free(original->config);
    run_config_free(original->stored);
    g_clear_pointer(&original->files, g_ptr_array_unref);
    ranked_free(original->ranked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

static bool load_original(Original *original, const RemeasureRequest *request, const Query *query,
                          GError **error)
{
    if (query_is_file(request->history, query->name)) {
        fail_input(error, "%s is a file of results, and has no builds to measure", query->name);
        return false;
    }
    original->ranked = query_load(request->history, query, error);
    if (!original->ranked)
        return false;
    const Run *run = original->ranked->table->run;
    /* Its rerun would be done, and so hide from the check that points are missing. */
    if (request->limits.for_gate && run->state != RUN_DONE) {
        fail_input(error, "the check failed: run %" PRId64 " is unfinished (%s)", run->id,
                   run_state_name(run->state));
        return false;
    }
    original->stored = run_recall(request->history, run, &original->files, error);
    return original->stored != NULL;
}

/* `place` names the device. The reference is set aside, because its source may have changed and
 * each build has already been checked against it. */
static bool make_plan(Original *original, const RunConfig *place, Objective objective,
                      GError **error)
{
    original->config = run_config_for_rerun(original->stored, place);
    original->spec = spec_load_for_run(original->config, NULL, original->files, error);
    if (!original->spec)
        return false;
    if (original->spec->kernel)
        original->reference = g_steal_pointer(&original->spec->kernel->reference);
    original->plan = runner_make_plan(original->spec, original->config, error);
    /* The new run keeps the cost of each execution, by the objective that is compared. */
    original->spec->tuning->objective = objective;
    return original->plan != NULL;
}

static bool reproduce(const Original *original, const RemeasureRequest *request, GError **error)
{
    return reproduce_run(request->history, original->ranked->table->run, original->plan,
                         request->devices != NULL, error);
}

static double default_time_budget(const Comparison *comparison)
{
    static const double least_seconds = 60;
    return fmax(least_seconds, comparison->base->table->run->progress.elapsed +
                                   comparison->other->table->run->progress.elapsed);
}

static void note_start(const Notes *notes, PairingLimits limits)
{
    g_autofree char *budget = units_format_clock(ceil(fmin(limits.time_budget, G_MAXINT)));
    if (limits.repeat)
        notes_add(notes, "measuring %d pairs of each point", limits.repeat);
    else if (isinf(limits.time_budget))
        notes_add(notes, "measuring in pairs until the verdicts are clear");
    else
        notes_add(notes, "measuring in pairs until the verdicts are clear, for at most %s", budget);
}

RunState remeasure_runs(const RemeasureRequest *request, int64_t runs[2], GError **error)
{
    runs[0] = runs[1] = 0;
    g_auto(Original) base = {0};
    g_auto(Original) other = {0};
    if (!load_original(&base, request, &request->base, error) ||
        !load_original(&other, request, &request->other, error))
        return RUN_STOPPED;
    const RunConfig chosen = {.devices = request->devices};
    const RunConfig *place = request->devices ? &chosen : base.stored;
    g_autoptr(Comparison) comparison =
        comparison_new(base.ranked->ranking, other.ranked->ranking, &request->options, error);
    if (!comparison || !make_plan(&base, place, comparison->objective, error) ||
        !make_plan(&other, place, comparison->objective, error))
        return RUN_STOPPED;
    if (!reproduce(&base, request, error) || !reproduce(&other, request, error))
        return RUN_STOPPED;
    g_autoptr(History) writable =
        history_open(history_path(request->history), HISTORY_WRITE, error);
    Listener listener = *request->listener;
    listener.wants[EVENT_RESULT] = false;
    listener.wants[EVENT_PROGRESS] = false;
    PairsRequest pairs = {
        .comparison = comparison,
        .plans = {base.plan, other.plan},
        .limits = request->limits,
        .only_doubtful = request->only_doubtful,
        .history = writable,
        .listener = &listener,
        .cancel = request->cancel ? request->cancel : run_catch_signals(),
    };
    if (!(pairs.limits.time_budget > 0))
        pairs.limits.time_budget = pairs.limits.repeat ? INFINITY : default_time_budget(comparison);
    g_autoptr(Engine) engine = writable ? engine_new_pairs(&pairs, error) : NULL;
    if (!engine)
        return RUN_STOPPED;
    runs[0] = engine_run(engine)->id;
    runs[1] = engine_other_run(engine)->id;
    if (request->on_start)
        request->on_start(request->context, runs);
    Notes notes = run_notes(request->listener);
    note_start(&notes, pairs.limits);
    engine_start(engine);
    RunState state = engine_wait(engine, &(Totals){0}, error);
    notes_add(&notes, "%s as runs %" PRId64 " and %" PRId64,
              state == RUN_DONE ? "measured again" : "stopped; what was measured is kept", runs[0],
              runs[1]);
    return state;
}

RunState remeasure_execute(EngineRequest request, int64_t *run, GError **error)
{
    g_autofree char *stored = run_config_encode(request.plan->config);
    g_auto(GStrv) args = run_config_to_args(request.plan->config);
    request.config = stored;
    request.args = (const char **)args;
    g_autoptr(Engine) engine = engine_new(&request, error);
    if (!engine)
        return RUN_STOPPED;
    *run = engine_run(engine)->id;
    engine_start(engine);
    return engine_wait(engine, &(Totals){0}, error);
}

int64_t remeasure_prepare(const PrepareRequest *request, GError **error)
{
    g_autoptr(RunConfig) config = run_config_copy(request->config);
    run_config_reset(config, AFFECTS_STAGES | AFFECTS_REUSE | AFFECTS_PUBLISHING);
    run_config_place_here(config, request->config);
    run_config_nest_output(config, "compare");
    if (!request->tunes) {
        config->repeat = 1;
        config->race = false;
    }
    g_autoptr(Spec) spec = spec_load_for_run(config, request->history, NULL, error);
    g_autoptr(Plan) plan = spec ? runner_make_plan(spec, config, error) : NULL;
    g_autoptr(History) history = plan ? history_open(request->history, HISTORY_WRITE, error) : NULL;
    if (!history)
        return 0;
    EngineRequest first = {
        .plan = plan,
        .history = history,
        .listener = request->listener,
        .cancel = request->cancel,
        .points = request->points,
        .for_comparing = true,
    };
    int64_t run = 0;
    return remeasure_execute(first, &run, error) == RUN_DONE ? run : 0;
}
