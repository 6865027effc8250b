#include "base/error.h"
#include "base/words.h"
#include "build/cache.h"
#include "cli/command.h"
#include "core/run.h"
#include "db/history.h"

static bool clear_cache(const Options *options, GError **error)
{
    if (options->run.run_only && !options->run.build_only)
        return fail_input(error, "--run-only needs the cache, so it takes no --clear-cache");
    g_autofree char *cache = cache_default_path(options->run.cache_dir);
    return options->run.dry_run || cache_clear(cache, error);
}

static int detach(const Options *options, GError **error)
{
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "run");
    words_add_all(args, (const char **)options->words);
    words_add(args, "--");
    words_add_all(args, (const char **)options->operands);
    return session_detach(words_lend(args), error);
}

static int run(const Options *options, GError **error)
{
    if (!*options->operands && (!options->clear_cache || options->run.spec.shapes))
        return fail_input(error, "run: give a spec (see --help)");
    if (options->clear_cache && !clear_cache(options, error))
        return EXIT_WORK;
    if (!*options->operands)
        return EXIT_DONE;
    const char **words = (const char **)options->words;
    if (g_strv_contains(words, "-f") || g_strv_contains(words, "--force"))
        command_note("--force is deprecated: use --skip-clock-check");
    if (options->detach && !options->run.dry_run)
        return detach(options, error);
    g_autofree char *history = history_default_path(options->db);
    return session_run(&(Session){.options = options, .history = history}, error);
}

const Command command_run = {
    .name = "run",
    .operands = "SPEC...",
    .summary = "build, measure, record, and print the ranking",
    .user = FOR_RUN,
    .run = run,
};
