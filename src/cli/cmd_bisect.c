/* kbench bisect: finds the first slower commit. */
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/bisect.h"

static int run_bisect(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    if (format == FORMAT_CSV)
        return fail_input(error, "bisect prints a table, markdown or json, and not csv");
    g_autoptr(RunConfig) config =
        g_strv_length(options->operands) > 2 ? operands_config(options, 2) : NULL;
    if (!config || !*config->spec.paths)
        return fail_input(error,
                          "bisect needs two commits and a spec: kbench bisect v1 HEAD k.yaml");
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return EXIT_WORK;
    g_autofree char *history = history_default_path(options->db);
    Listener listener = progress_listener(false);
    listener.wants[EVENT_RESULT] = false;
    listener.wants[EVENT_NOTE] = false;
    BisectRequest request = {operands_revisions(options, config, history, &listener),
                             options->operands[0], options->operands[1], options->faster};
    g_autoptr(Bisection) found = bisect_find(&request, error);
    progress_clear();
    if (!found)
        return EXIT_INTERRUPTED;
    bisect_print(output->stream, format, found);
    return output_commit(output, error) && bisect_check(found, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_bisect = {"bisect", "GOOD BAD SPEC... [FILTER...]",
                                "find the first slower commit", FOR_BISECT | FOR_COMMITS,
                                run_bisect};
