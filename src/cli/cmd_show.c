/* kbench show: prints a run's results, ranked. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/show.h"

static int run_show(const Options *options, GError **error)
{
    const OutputFormat *format = output_format_for_show(options->format, options->logs, error);
    if (!format)
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    g_auto(GStrv) filters = NULL;
    ShowRequest request = {.query = operands_query(history, options, &filters),
                           .format = format,
                           .top = options->top,
                           .logs = options->logs};
    return show_save(options->output, history, &request, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_show = {"show", "[RUN] [FILTER...]", "print a run's results, ranked",
                              FOR_SHOW, run_show};
