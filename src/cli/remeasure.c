#include "cli/remeasure.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "core/detach.h"
#include "core/query.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "engine/engine.h"

/* One of the two runs, and all that its plan borrows. */
typedef struct {
    Ranked *ranked;
    GPtrArray *files;
    Options *options;
    RunConfig settings;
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
    g_clear_pointer(&original->options, options_free);
    g_clear_pointer(&original->files, g_ptr_array_unref);
    ranked_free(original->ranked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

static bool recall(Original *original, History *history, const char *name, const Options *options,
                   GError **error)
{
    if (query_is_file(history, name)) {
        fail_input(error, "%s is a file of results, and has no builds to measure", name);
        return false;
    }
    if (!(original->ranked = query_rank(history, name, options, error)))
        return false;
    const Run *run = original->ranked->table->run;
    /* Its rerun would be done, and so hide from the check that points are missing. */
    if (options->check && run->state != RUN_DONE) {
        fail_input(error, "the check failed: run %" PRId64 " is unfinished (%s)", run->id,
                   run_state_name(run->state));
        return false;
    }
    original->options = session_recall(history, run, &(Options){0}, &original->files, error);
    return original->options != NULL;
}

/* `place` says which device. The reference is set aside: its source may have changed, and each
 * build has been checked against it already. */
static bool make_plan(Original *original, const RunConfig *place, GError **error)
{
    RunConfig *settings = &original->settings;
    *settings = original->options->run;
    settings->devices = place->devices;
    settings->gpus = MIN(place->gpus, 1);
    settings->tags = NULL;
    settings->slurm = 0;
    settings->slurm_options = NULL;
    settings->build_only = settings->run_only = false;
    settings->kept_builds = true;
    if (!session_enter(original->ranked->table->run, error) ||
        !(original->spec = spec_load_for_command(original->options, NULL, original->files, error)))
        return false;
    if (original->spec->kernel)
        original->reference = g_steal_pointer(&original->spec->kernel->reference);
    return (original->plan = plan_new(original->spec, settings, error)) != NULL;
}

static RunState execute(const PairsRequest *request, int64_t *ids, GError **error)
{
    g_autoptr(Engine) engine = engine_new_pairs(request, error);
    if (!engine)
        return RUN_STOPPED;
    ids[0] = engine_run(engine)->id;
    ids[1] = engine_other_run(engine)->id;
    detach_announce(ids[1]);
    engine_start(engine);
    RunState state = engine_wait(engine, &(Totals){0}, error);
    progress_clear();
    command_note("%s as runs %" PRId64 " and %" PRId64,
                 state == RUN_DONE ? "measured again" : "stopped; what was measured is kept",
                 ids[0], ids[1]);
    return state;
}

static RunState measure(History *history, const Options *options, int64_t *ids, GError **error)
{
    g_auto(Original) base = {0};
    g_auto(Original) other = {0};
    if (!recall(&base, history, options->operands[0], options, error) ||
        !recall(&other, history, options->operands[1], options, error))
        return RUN_STOPPED;
    const RunConfig *place = options->run.devices ? &options->run : &base.options->run;
    g_auto(GStrv) filters = query_filters(options, 2);
    CompareOptions asked = {.filters = filters, .best = options->best};
    g_autoptr(Comparison) comparison =
        comparison_new(base.ranked->ranking, other.ranked->ranking, &asked, error);
    if (!comparison || !make_plan(&base, place, error) || !make_plan(&other, place, error))
        return RUN_STOPPED;
    g_autoptr(History) writable = history_open(history_path(history), HISTORY_WRITE, error);
    Listener listener = progress_listener(false);
    listener.wants[EVENT_RESULT] = listener.wants[EVENT_PROGRESS] = false;
    PairsRequest request = {comparison, {base.plan, other.plan}, options->run.repeat, writable,
                            &listener,  session_catch_signals()};
    return writable ? execute(&request, ids, error) : RUN_STOPPED;
}

int remeasure(const Options *options, int (*diff)(const Options *options, GError **error),
              GError **error)
{
    if (g_strv_length(options->operands) < 2)
        return fail_input(error, "--rerun needs two runs, the base first");
    g_autofree char *here = g_get_current_dir();
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    int64_t ids[2] = {0};
    if (!history || measure(history, options, ids, error) != RUN_DONE)
        return EXIT_INTERRUPTED;
    if (detach_is_detached())
        return EXIT_DONE;
    if (chdir(here) != 0)
        return fail_work(error, "%s: %s", here, g_strerror(errno));

    /* The new runs hold only what the filters chose; one on time might now choose otherwise. */
    g_autofree char *base = g_strdup_printf("%" PRId64, ids[0]);
    g_autofree char *other = g_strdup_printf("%" PRId64, ids[1]);
    Options fresh = *options;
    fresh.operands = (char *[]){base, other, NULL};
    fresh.run.filters = NULL;
    fresh.run.devices = NULL;
    fresh.run.repeat = 0;
    fresh.rerun = false;
    return diff(&fresh, error);
}
