#include "core/full_check.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/words.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "db/inputs.h"
#include "engine/engine.h"
#include "runner/runner.h"

bool full_check_is_needed(const Cover *cover)
{
    const Table *table = cover->ranking->table;
    for (guint i = 0; table->run->id > 0 && table->run->config && i < cover->problems->len; i++) {
        guint32 row = cover_problem(cover, i)->row;
        if (row != NO_ROW && row_lacks_full_check(table_row(table, row)))
            return true;
    }
    return false;
}

/* The binaries are kept, so the kernel's own source may have changed, unless the reference is made
 * from it. All else that a check reads must be as it was. */
static bool check_files(const Plan *plan, GHashTable *inputs, GError **error)
{
    const KernelReference *reference = plan->spec->kernel->reference;
    bool has_own_file = !reference || (reference->file && g_strcmp0(reference->file, plan->source));
    bool needs_source = !plan->compile || !has_own_file;
    g_autoptr(GPtrArray) own = words_new();
    plan_add_files(plan, own);
    g_autoptr(GPtrArray) sorted = inputs_sorted(inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        bool is_named = g_strv_contains((const char **)plan->sources, input->name);
        bool is_for_kernel =
            is_named ? g_strv_contains(words_lend(own), input->name) : input->kind == INPUT_SOURCE;
        bool is_read = input_kind_is_under_test(input->kind) && (needs_source || !is_for_kernel);
        if (is_read &&
            run_inputs_digest_now(plan->digests, input->name, input->kind) != input->digest)
            return fail_input(error, "%s has changed since", input->name);
    }
    return true;
}

static bool check_device(const Plan *plan, const Run *run, GError **error)
{
    const char *then = run_fact(run, FACT_DEVICE), *now = plan_device(plan, 0)->model;
    return !then || g_str_equal(then, now) ||
           fail_input(error, "it was measured on %s, and this is %s", then, now);
}

static void pass_event(void *notes, const Event *event)
{
    if (event->kind == EVENT_NOTE)
        notes_add(notes, "%s", event->note);
    else if (event->kind == EVENT_RESULT)
        notes_add(notes, "%s failed the full check, and is no longer picked: %s",
                  event->result.label, event->result.error);
}

static bool execute(History *history, const Run *run, const Choice *choice, const Notes *notes,
                    Cancel *cancel, GError **error)
{
    if (run_state_is_live(run->state))
        return fail_input(error, "it is still running");
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(RunConfig) config = run_recall(history, run, &files, error);
    g_autoptr(Spec) spec =
        config ? spec_load_for_run(config, history_path(history), files, error) : NULL;
    if (!spec)
        return false;
    if (!spec->kernel)
        return true;
    run_config_place_here(config, config);
    g_autoptr(Plan) plan = runner_make_plan(spec, config, error);
    g_autoptr(GHashTable) inputs = plan ? history_get_inputs(history, run->id, error) : NULL;
    if (!inputs || !check_device(plan, run, error) || !check_files(plan, inputs, error))
        return false;
    g_autoptr(History) writable = history_open(history_path(history), HISTORY_WRITE, error);
    Listener listener = {
        .on_event = pass_event, .context = (void *)notes, .wants[EVENT_RESULT] = true};
    ChecksRequest request = {plan, writable, run->id, choice, &listener, cancel};
    g_autoptr(Engine) engine = writable ? engine_new_checks(&request, error) : NULL;
    if (!engine)
        return false;
    engine_start(engine);
    return engine_wait(engine, &(Totals){0}, error) == RUN_DONE;
}

bool full_check_picks(History *history, const Run *run, const Choice *choice, const Notes *notes,
                      Cancel *cancel)
{
    g_autoptr(GError) error = NULL;
    if (execute(history, run, choice, notes, cancel, &error))
        return true;
    if (error)
        notes_add(notes,
                  "warning: what is picked from run %" PRId64 " cannot get the full check: %s",
                  run->id, error->message);
    return error != NULL;
}
