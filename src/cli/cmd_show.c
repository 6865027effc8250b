#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/report.h"
#include "core/query.h"

static bool show(History *history, const Options *options, GError **error)
{
    const char *name = query_run_operand(history, options);
    g_autoptr(Ranked) ranked = query_rank(history, name, options, error);
    if (!ranked)
        return false;
    g_auto(GStrv) filters = query_filters(options, name ? 1 : 0);
    if (report_appends(options) && options->output && !g_str_equal(options->output, "-"))
        return report_ranking(NULL, history, ranked->ranking, options, (const char *const *)filters,
                              error);
    g_autoptr(Output) output = output_new(options->output, error);
    return output &&
           report_ranking(output->stream, history, ranked->ranking, options,
                          (const char *const *)filters, error) &&
           output_commit(output, error);
}

static int run_show(const Options *options, GError **error)
{
    if (!report_check_format(options, error))
        return EXIT_INPUT;
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    return history && show(history, options, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_show = {"show", "[RUN] [FILTER...]", "print a run's results, ranked",
                              FOR_SHOW, run_show};
