/* kbench tag: gives a run a name. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/manage_runs.h"

static int run_tag(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) != 2)
        return fail_input(error, "tag needs a run and a name: kbench tag last baseline");
    const char *tag = options->operands[1];
    if (!history_check_tag(tag, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    int64_t run = history ? history_find_run(history, options->operands[0], error) : 0;
    if (!run)
        return EXIT_INPUT;
    return runs_tag(history_path(history), run, tag, &command_notes, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_tag = {"tag", "RUN NAME", "give a run a name", FOR_TAG, run_tag};
