/* kbench code: prints what a result was compiled to. */
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/code.h"

static bool print_code(History *history, const Options *options, Format format, GError **error)
{
    g_auto(GStrv) filters = NULL;
    Query query = operands_query(history, options, &filters);
    g_autoptr(CodeReport) report =
        code_find(history, &query, (const char *const *)options->beside, options->level, error);
    g_autoptr(Output) output = report ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    code_print(output->stream, format, report);
    return output_commit(output, error);
}

static int run_code(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    if (!format_is_for_people(format) && format != FORMAT_JSON) {
        fail_input(error, "code is printed as a table, as markdown or as json");
        return EXIT_INPUT;
    }
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    return history && print_code(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_code = {"code", "[RUN] [FILTER...]", "print what a result was compiled to",
                              FOR_CODE, run_code};
