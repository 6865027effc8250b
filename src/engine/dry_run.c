#include "engine/dry_run.h"

#include "base/text.h"
#include "engine/trial_source.h"
#include "plan/preflight.h"
#include "runner/runner.h"

static void print_line(FILE *out, const char *command)
{
    g_autofree char *printable = text_printable(command, false);
    fprintf(out, "%s\n", printable);
}

/* `binaries` maps a build's command to where its binary would be. */
static const char *rehearse_build(FILE *out, const Plan *plan, const Trial *trial,
                                  GHashTable *binaries)
{
    g_autofree char *identity = plan_show_build(plan, trial->point);
    char *binary = identity ? g_hash_table_lookup(binaries, identity) : NULL;
    if (binary || !identity)
        return binary;
    binary = plan_binary_link(plan, trial->dir, trial->point);
    g_hash_table_insert(binaries, g_steal_pointer(&identity), binary);
    g_auto(GStrv) words = compile_command_command(plan->compile, trial->point, binary, NULL);
    g_autofree char *command = text_join_words((const char **)words);
    if (!plan_runs_only(plan))
        print_line(out, command);
    return binary;
}

static void rehearse(FILE *out, const Plan *plan, const Trial *trial, GHashTable *binaries)
{
    SampleRequest request = {
        .point = trial->point,
        .binary = rehearse_build(out, plan, trial, binaries),
        .dir = trial->dir,
        .devices =
            (const Device *[]){plan_device(plan, (int)(trial->position % plan->devices->len))},
        .device_count = 1,
    };
    g_autofree char *command =
        plan->options->build_only ? NULL : plan->runner->show(plan, &request);
    if (command)
        print_line(out, command);
}

bool dry_run_print(FILE *out, const Plan *plan, GError **error)
{
    int64_t total;
    if (!preflight_mesh(plan, &total, error))
        return false;
    g_autoptr(GHashTable) binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Proposer *proposer = NULL;
    if (plan->method.by_problem && !(proposer = proposer_new_rehearsal(plan, error)))
        return false;
    TrialSource *source = trial_source_new(plan, plan->output_dir, proposer);
    SourceStep step;
    while ((step = trial_source_next(source, 0, error)).kind != SOURCE_END &&
           step.kind != SOURCE_FAILED) {
        if (step.trial && step.trial->status == STATUS_OK) {
            rehearse(out, plan, step.trial, binaries);
            trial_source_observe(source, step.trial, 1);
        }
        g_clear_pointer(&step.trial, trial_free);
    }
    trial_source_free(source);
    return step.kind == SOURCE_END;
}
