/* kbench why: says which parameters matter, and what makes points fail. */
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/why.h"
#include "report/why.h"

static bool explain(History *history, const Options *options, Format format, GError **error)
{
    g_auto(GStrv) filters = NULL;
    Query query = operands_query(history, options, &filters);
    g_autoptr(Explanation) found = why_explain(history, &query, error);
    g_autoptr(Output) output = found ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    query_note_guess(found->ranked->ranking, &command_notes);
    WhyReport report = {found->ranked->table, found->ranked->rows->len, found->standings,
                        found->importance,    found->interactions,      found->failures,
                        found->commands};
    why_print(output->stream, format, &report);
    return output_commit(output, error);
}

static int run_why(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    return history && explain(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_why = {"why", "[RUN] [FILTER...]",
                             "say which parameters matter, and what makes points fail", FOR_WHY,
                             run_why};
