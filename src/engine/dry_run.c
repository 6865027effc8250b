#include "engine/dry_run.h"

#include "base/text.h"
#include "engine/source_baseline.h"
#include "engine/trial_source.h"
#include "plan/preflight.h"
#include "runner/runner.h"

static void print_line(FILE *out, const char *command)
{
    g_autofree char *printable = text_printable(command, false);
    fprintf(out, "%s\n", printable);
}

/* Returns where the trial's binary would be, or NULL if nothing is built. `binaries` holds those
 * paths for the build commands that have been printed. */
static const char *print_build(FILE *out, const Trial *trial, GHashTable *binaries)
{
    const Plan *plan = trial->plan;
    g_autofree char *identity = plan_show_build(plan, trial->point);
    char *binary = identity ? g_hash_table_lookup(binaries, identity) : NULL;
    if (binary || !identity)
        return binary;
    binary = plan_binary_link(plan, trial->dir, trial->point);
    g_hash_table_insert(binaries, g_steal_pointer(&identity), binary);
    g_auto(GStrv) words = compile_command_words(plan->compile, trial->point, binary, WORDS_TO_SHOW);
    g_autofree char *command = text_join_words((const char **)words);
    if (!plan_runs_only(plan))
        print_line(out, command);
    return binary;
}

static void print_trial(FILE *out, const Trial *trial, GHashTable *binaries)
{
    const Plan *plan = trial->plan;
    const char *binary = print_build(out, trial, binaries);
    if (plan->config->build_only)
        return;
    const Device *device = plan_device(plan, (int)(trial->position % plan->devices->len));
    SampleRequest request = {
        .point = trial->point,
        .binary = binary,
        .dir = trial->dir,
        .devices = &device,
        .device_count = 1,
    };
    g_autofree char *command = plan->runner->show(plan, &request);
    print_line(out, command);
}

bool dry_run_print(FILE *out, const Plan *plan, GError **error)
{
    int64_t total;
    if (!preflight_mesh(plan, &total, error))
        return false;
    g_autoptr(TrialSource) source =
        plan->config->cover       ? source_cover_new(plan, plan->output_dir, NULL, NULL, error)
        : plan->method.by_problem ? source_search_new(plan, plan->output_dir, NULL, NULL, error)
                                  : source_grid_new(plan, plan->output_dir);
    BaselineRequest baseline = {.plan = plan, .output_dir = plan->output_dir};
    if (source)
        source = source_baseline_new(source, &baseline, error);
    if (!source)
        return false;
    g_autoptr(GHashTable) binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (;;) {
        SourceStep step = source->ops->next(source, 0, error);
        if (step.kind == SOURCE_END || step.kind == SOURCE_FAILED)
            return step.kind == SOURCE_END;
        if (step.trial && step.trial->status == STATUS_OK) {
            print_trial(out, step.trial, binaries);
            /* A search is told that all points are equally good. */
            if (source->ops->observe)
                source->ops->observe(source, step.trial, &(Costs){1, {1}, 0});
        }
        g_clear_pointer(&step.trial, trial_free);
    }
}
