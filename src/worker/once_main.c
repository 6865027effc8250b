/* Launches a kernel once, for a profiler or a sanitizer. No other kernel runs: the reference is
 * left out, and the arrays are filled from the host. */
#include <stdio.h>

#include "backends/python/child.h"
#include "base/error.h"
#include "base/file.h"
#include "worker/check.h"
#include "worker/functions.h"
#include "worker/subprocess.h"

static void ignore_stage(const char *stage G_GNUC_UNUSED)
{
}

static bool launch_on(const Backend *backend, Check *check, GError **error)
{
    g_autoptr(Workspace) workspace = check->workspace =
        workspace_new(problem_buffers(check->problem), &check->launch->kernel, error);
    if (!workspace || !(check->module = workspace_load(workspace, error)))
        return false;
    bool is_done = check_begin(check, error) && check_launch(check, 1, &(double){0}, error);
    backend->unload(check->module);
    return is_done;
}

static bool launch_once(const Backend *backend, int ordinal, const char *path, GError **error)
{
    g_autofree char *json = file_read(path, G_MAXINT, NULL, error);
    g_autoptr(Launch) launch = json ? launch_from_json(json, error) : NULL;
    const char *unchecked = NULL;
    if (!launch || !backend->open(ordinal, &(Device){0}, error) ||
        !functions_select(launch, backend, error) ||
        (functions_give_arguments(launch, backend) &&
         !functions_make_inputs(launch, backend, &unchecked, error)))
        return false;
    launch_drop_reference(launch);
    Check check = {.launch = launch, .problem = problem_new(backend, launch, unchecked, error)};
    bool is_done = check.problem && launch_on(backend, &check, error);
    g_clear_pointer(&check.problem, problem_free);
    return is_done;
}

int once_serve(char **args)
{
    const Backend *backend = backend_find(args[0]);
    if (!backend || !backend->open || g_strv_length(args) != 4) {
        fprintf(stderr, "error: there is no launch for %s\n", args[0]);
        return EXIT_INPUT;
    }
    g_autoptr(GError) error = NULL;
    python_set_script(args[2]);
    backend_on_stage = ignore_stage;
    if (launch_once(backend, (int)g_ascii_strtoll(args[1], NULL, 10), args[3], &error))
        return EXIT_DONE;
    fprintf(stderr, "error: %s\n", error->message);
    return EXIT_WORK;
}
