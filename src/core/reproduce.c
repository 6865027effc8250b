#include "core/reproduce.h"

#include <inttypes.h>
#include <string.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/secrets.h"
#include "db/inputs.h"
#include "db/runs.h"
#include "plan/interpreter.h"
#include "plan/project.h"
#include "plan/tracker.h"

/* A kept script lacks the secrets that were written in it, and today's may still have them. */
static GBytes *find_content(History *history, const Plan *plan, const Input *input)
{
    if (!input_kind_is_kept(input->kind))
        return NULL;
    GBytes *kept = history_get_source(history, input->digest);
    if (kept || !g_file_test(input->name, G_FILE_TEST_IS_REGULAR))
        return kept;
    size_t size;
    g_autofree char *today = file_read(input->name, LARGEST_KEPT_INPUT, &size, NULL);
    if (!today)
        return NULL;
    if (run_inputs_digest_now(plan->digests, input->name, input->kind) == input->digest)
        return g_bytes_new(today, size);
    secrets_add_from_script(today);
    return history_get_source(history, input->digest);
}

static bool restore_inputs(History *history, const Run *run, const Plan *plan, GError **error)
{
    g_autoptr(GHashTable) inputs = history_get_inputs(history, run->id, error);
    if (!inputs)
        return false;
    g_autoptr(GPtrArray) sorted = inputs_sorted(inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        g_autoptr(GBytes) content = find_content(history, plan, input);
        run_inputs_put(plan->inputs, *input, content);
    }
    tracker_start_again(plan->tracker);
    return true;
}

/* These have done their work once the builds are made, and the builds are kept. */
static bool is_for_compiler(const char *name)
{
    static const char *const names[] = {"CC",       "CXX",        "NVCC",    "HIPCC",  "CFLAGS",
                                        "CXXFLAGS", "CPPFLAGS",   "LDFLAGS", "LDLIBS", "NVCCFLAGS",
                                        "HIPFLAGS", "HIPCCFLAGS", NULL};
    return g_strv_contains(names, name);
}

static bool check_variable(const Plan *plan, const Input *input, GStrv today, GError **error)
{
    if (plan->compile && is_for_compiler(input->name))
        return true;
    const char *hash = g_environ_getenv(today, input->name);
    if (!environment_counts(input->name) || g_strcmp0(hash, input->digest) == 0)
        return true;
    return fail_input(error, "the variable %s %s, and only its hash is kept", input->name,
                      hash ? "had another value" : "is no longer set");
}

/* Format 1 did not say which files the executions read, as opposed to the compiler. */
static bool may_be_executed(const Plan *plan, const char *path)
{
    const char **run = (const char **)plan->spec->run.words;
    return !plan->compile ||
           (run && (project_is_script(path) || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))) ||
           (placeholders_uses(run, "file") && g_strcmp0(path, plan->source) == 0);
}

static bool check_file(const Plan *plan, const Input *input, GError **error)
{
    bool is_for_builds = input->kind == INPUT_SOURCE ||
                         (input->kind == INPUT_FORMAT1 && !may_be_executed(plan, input->name));
    bool has_copy =
        input_kind_is_kept(input->kind) && run_inputs_content(plan->inputs, input->name);
    if (is_for_builds || has_copy ||
        run_inputs_digest_now(plan->digests, input->name, input->kind) == input->digest)
        return true;
    if (input_kind_is_kept(input->kind) || input->kind == INPUT_FORMAT1)
        return fail_input(error, "%s has changed since, and the run's copy is not kept",
                          input->name);
    return fail_input(error, "the %s %s has changed since",
                      input->kind == INPUT_DATA ? "file" : input_kind_name(input->kind),
                      input->name);
}

static bool check_inputs(const Plan *plan, GError **error)
{
    g_auto(GStrv) variables = environment_hashes();
    g_autoptr(GHashTable) inputs = run_inputs_list(plan->inputs);
    g_autoptr(GPtrArray) sorted = inputs_sorted(inputs);
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        if (!(input->kind == INPUT_VARIABLE ? check_variable(plan, input, variables, error)
                                            : check_file(plan, input, error)))
            return false;
    }
    return true;
}

static bool check_fact(const Run *run, const char *name, const char *today, GError **error)
{
    const char *then = run_fact(run, name);
    return !then || g_strcmp0(then, today) == 0 ||
           fail_input(error, "it had the %s %s, and here that is %s", name, then,
                      today ? today : "missing");
}

static bool check_software(const Plan *plan, const Run *run, GError **error)
{
    g_autoptr(Run) today = run_new();
    interpreter_add_versions(plan, today);
    for (const char *const *name = (const char *[]){SOFTWARE_FACTS, NULL}; *name; name++) {
        if (!check_fact(run, *name, run_fact(today, *name), error))
            return false;
    }
    return true;
}

static bool check_device(const Plan *plan, const Run *run, GError **error)
{
    const Device *device = plan_device(plan, 0);
    return (check_fact(run, FACT_DEVICE, device->model, error) &&
            check_fact(run, FACT_DRIVER, device->driver, error));
}

static bool check_libraries(History *history, const Run *run, const Plan *plan, GError **error)
{
    g_auto(GStrv) binaries = history_get_binaries(history, run->id, error);
    return binaries && tracker_add_point(plan->tracker, plan->names, *binaries, error);
}

static bool check_watched(const Run *run, GError **error)
{
    return !run_fact(run, FACT_UNWATCHED) ||
           fail_input(error, "the files that it read are not known");
}

bool reproduce_run(History *history, const Run *run, const Plan *plan, bool on_any_device,
                   GError **error)
{
    return (check_watched(run, error) && (on_any_device || check_device(plan, run, error)) &&
            restore_inputs(history, run, plan, error) && check_inputs(plan, error) &&
            check_software(plan, run, error) && check_libraries(history, run, plan, error)) ||
           fail_within(error, "run %" PRId64 " cannot be measured again", run->id);
}
