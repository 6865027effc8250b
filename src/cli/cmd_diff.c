#include "analysis/gate.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/remeasure.h"
#include "core/query.h"
#include "report/diff.h"

static void note_surprises(const Comparison *comparison, const Options *options)
{
    if (options->best)
        query_note_guess(comparison->other, &command_notes);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (char **warning = warnings; *warning; warning++)
        command_note("warning: %s", *warning);
    if (comparison_has_match(comparison))
        return;
    if (!comparison->pairs->len)
        command_note("no result matches");
    else if (options->best)
        command_note("the runs have no problem in common");
    else
        command_note("the runs have no point in common; --best compares each problem's winners");
}

static bool report(const Comparison *comparison, const Options *options, Format format,
                   GError **error)
{
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    note_surprises(comparison, options);
    diff_print(output->stream, format, comparison, options->best);
    if (!output_commit(output, error))
        return false;
    return !options->check || gate_check(comparison, options->allow, error) ||
           fail_within(error, "the check failed");
}

static bool diff(History *history, const Options *options, Format format, GError **error)
{
    char **names = options->operands;
    if (!names[0] || !names[1] || query_is_term(history, names[0]) ||
        query_is_term(history, names[1]))
        return fail_input(error, "diff needs two runs, the base first: kbench diff last~1 last");
    g_autoptr(Ranked) base = query_rank(history, names[0], options, error);
    g_autoptr(Ranked) other = base ? query_rank(history, names[1], options, error) : NULL;
    if (!other)
        return false;
    g_auto(GStrv) filters = query_filters(options, 2);
    CompareOptions asked = {filters, options->best, options->threshold};
    g_autoptr(Comparison) comparison = comparison_new(base->ranking, other->ranking, &asked, error);
    return comparison && report(comparison, options, format, error);
}

static int run_diff(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error) || !gate_knows(options->allow, error))
        return EXIT_INPUT;
    if (options->rerun)
        return remeasure(options, run_diff, error);
    if (options->run.repeat || options->run.devices)
        return fail_input(error, "diff takes --repeat and --device only with --rerun");
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    return history && diff(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_diff = {"diff", "RUN RUN [FILTER...]", "compare two runs, the base first",
                              FOR_DIFF, run_diff};
