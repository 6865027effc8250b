/* kbench triton: this process becomes the Python that runs the user's script. That starts kbench
 * again for each kernel and key that it has recorded. */
#include "cli/cmd_triton.h"

#include <signal.h>
#include <sys/prctl.h>

#include "backends/python/triton.h"
#include "backends/target.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/spawn.h"
#include "base/words.h"
#include "build/cache.h"
#include "cli/cmd_run.h"
#include "cli/command.h"
#include "export/formats.h"

int cmd_triton_serve_run(const char *const *args, GError **error)
{
    if (g_strv_length((char **)args) != 3) {
        fail_input(error, TRITON_RUN_ARGUMENT " needs a history, a run and its options");
        return EXIT_INPUT;
    }
    prctl(PR_SET_PDEATHSIG, SIGINT);
    g_autoptr(RunConfig) config = run_config_decode(args[2], error);
    if (!config)
        return EXIT_INPUT;
    g_auto(GStrv) words = run_config_to_args(config);
    int64_t run = g_ascii_strtoll(args[1], NULL, 10);
    RunRequest request = {.config = config,
                          .history = args[0],
                          .args = (const char **)words,
                          .resume = run,
                          .has_grown = run != 0};
    return cmd_run_start(&(Options){0}, request, error);
}

static void put_path(GString *request, const char *key, const char *path)
{
    json_append_key(request, key);
    json_append_bytes(request, path ? path : "");
}

static void put_target(GString *request, const char *target)
{
    Limits limits = target_limits(target);
    json_append_key(request, "target");
    g_string_append_c(request, '{');
    json_put_text(request, "arch", limits.arch);
    json_put_value(request, "warp", value_int(limits.warp));
    json_put_value(request, "max_shared", value_int(limits.max_shared));
    g_string_append_c(request, '}');
}

/* Returns what script.py of the Python side takes, as JSON. */
static char *make_request(const Options *options)
{
    g_autofree char *program = file_real_path(SPAWN_SELF);
    g_autofree char *history = history_default_path(options->db);
    g_autofree char *absolute = g_canonicalize_filename(history, NULL);
    g_autofree char *output = run_config_output_dir(&options->run);
    g_autofree char *config = run_config_encode(&options->run);
    GString *request = g_string_new("{");
    put_path(request, "program", program);
    put_path(request, "history", absolute);
    put_path(request, "output", output);
    put_path(request, "reference", options->reference);
    if (options->run.flags.target)
        put_target(request, options->run.flags.target);
    json_append_key(request, "options");
    g_string_append_printf(request, "%s}", config);
    return g_string_free(request, false);
}

static bool check_file(const char *path, GError **error)
{
    return !path || g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail_input(error, "%s: no such file", path);
}

static bool check_request(const Options *options, GError **error)
{
    if (!*options->operands)
        return fail_input(error, "triton: give a script (see --help)");
    return check_file(*options->operands, error) && check_file(options->reference, error) &&
           output_format_for_show(options->run.report.format, false, error);
}

static int run_triton(const Options *options, GError **error)
{
    if (!check_request(options, error))
        return EXIT_INPUT;
    g_autofree char *cache = cache_default_path(options->run.cache_dir);
    if ((options->clear_cache && !run_clear_cache(&options->run, error)) ||
        !cache_prepare(cache, error))
        return EXIT_WORK;
    g_autofree char *include = cache_include_path(cache);
    g_autofree char *path =
        g_build_filename(include, triton_script.folder, triton_script.main, NULL);
    g_autofree char *request = make_request(options);
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "script", request);
    words_add_all(args, (const char **)options->operands);
    triton_execute(path, words_lend(args), error);
    return EXIT_INPUT;
}

const Command command_triton = {
    .name = "triton",
    .operands = "SCRIPT [ARGUMENT...]",
    .summary = "run a script, and tune its @triton.autotune kernels",
    .user = FOR_RUN | FOR_TRITON,
    .run = run_triton,
};
