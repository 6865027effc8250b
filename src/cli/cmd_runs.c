#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/run_filter.h"
#include "report/runs.h"

static bool list(History *history, const Options *options, Format format, GError **error)
{
    g_autoptr(GPtrArray) runs =
        options->all ? history_list_runs(history, error) : history_list_main_runs(history, error);
    if (!runs)
        return false;
    bool any = runs->len;
    g_auto(GStrv) filters = operands_filters(options, 0);
    if (*filters && !run_filter_apply(history, runs, (const char *const *)filters, error))
        return false;
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    if (!any)
        command_note("no runs yet in %s; make one with: kbench run SPEC", history_path(history));
    else if (!runs->len)
        command_note("no run matches the filter");
    runs_print(output->stream, format, runs);
    return output_commit(output, error);
}

static int run_runs(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    return history && list(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_runs = {"runs", "[FILTER...]", "list the history", FOR_RUNS, run_runs};
