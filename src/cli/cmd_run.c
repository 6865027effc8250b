#include "cli/cmd_run.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/run_report.h"
#include "core/detach.h"

static bool show_results(const RunConfig *config, History *history, int64_t run, GError **error)
{
    progress_clear();
    bool shown = run_report_print(config, history, run, error);
    fflush(stdout);
    return shown;
}

static int run_in_foreground(RunRequest request, GError **error)
{
    Listener listener = progress_listener(request.config->report.verbose);
    request.listener = &listener;
    request.out = stdout;
    request.on_end = show_results;
    int status = run_execute(&request, error);
    progress_clear();
    return status;
}

static int run_in_background(RunRequest request, GError **error)
{
    DetachRequest detach = {.history = request.history,
                            .config = request.config,
                            .args = request.args,
                            .resume = request.resume};
    DetachedEngine engine;
    int64_t run = detach_start(&engine, &detach, error) ? detach_await(&engine, error) : 0;
    if (!run)
        return EXIT_WORK;
    printf("%" PRId64 "\n", run);
    command_note("run %" PRId64 " goes on in the background: watch it with `kbench-tui %" PRId64
                 "`, end it with `kbench stop %" PRId64 "`",
                 run, run, run);
    return EXIT_DONE;
}

int cmd_run_start(const Options *options, RunRequest request, GError **error)
{
    if (options->detach && !request.config->dry_run)
        return run_in_background(request, error);
    return run_in_foreground(request, error);
}

static int run_run(const Options *options, GError **error)
{
    if (!*options->operands && (!options->clear_cache || options->run.spec.shapes))
        return fail_input(error, "run: give a spec (see --help)");
    if (options->clear_cache && !run_clear_cache(&options->run, error))
        return EXIT_WORK;
    if (!*options->operands)
        return EXIT_DONE;
    const char **words = (const char **)options->words;
    if (g_strv_contains(words, "-f") || g_strv_contains(words, "--force"))
        command_note("--force is deprecated: use --skip-clock-check");
    g_autoptr(GPtrArray) args = words_new();
    words_add_all(args, words);
    words_add(args, "--");
    words_add_all(args, (const char **)options->operands);
    g_autofree char *history = history_default_path(options->db);
    RunRequest request = {.config = &options->run, .history = history, .args = words_lend(args)};
    return cmd_run_start(options, request, error);
}

const Command command_run = {
    .name = "run",
    .operands = "SPEC...",
    .summary = "build, measure, record, and print the ranking",
    .user = FOR_RUN,
    .run = run_run,
};
