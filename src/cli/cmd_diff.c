/* kbench diff: compares two runs. */
#include <unistd.h>

#include "analysis/gate.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/compare.h"
#include "core/remeasure.h"
#include "core/source_diff.h"
#include "report/diff.h"

static bool compare_and_print(History *history, const CompareRequest *request,
                              const Options *options, Format format, GError **error)
{
    g_autoptr(ComparedRuns) compared = compare_runs(history, request, error);
    if (!compared)
        return false;
    const Comparison *comparison = compared->comparison;
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    compare_note_caveats(comparison, options->best, &command_notes);
    diff_print(output->stream, format, comparison, options->best);
    if (!output_commit(output, error))
        return false;
    return !options->check || gate_check(comparison, options->allow, error) ||
           fail_within(error, "the check failed");
}

static bool diff(History *history, const Options *options, Format format, GError **error)
{
    char **names = options->operands;
    if (!names[0] || !names[1] || operands_is_filter(history, names[0]) ||
        operands_is_filter(history, names[1]))
        return fail_input(error, "diff needs two runs, the base first: kbench diff last~1 last");
    g_auto(GStrv) filters = operands_filters(options, 2);
    CompareRequest request = {.base = operands_query_run(options, names[0]),
                              .other = operands_query_run(options, names[1]),
                              .options = {filters, options->best, options->threshold}};
    return compare_and_print(history, &request, options, format, error);
}

static int rerun(const Options *options, Format format, GError **error)
{
    if (g_strv_length(options->operands) < 2)
        return fail_input(error, "--rerun needs two runs, the base first");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    g_auto(GStrv) filters = operands_filters(options, 2);
    Listener listener = progress_listener(false);
    RemeasureRequest request = {
        .history = history,
        .base = operands_query_run(options, options->operands[0]),
        .other = operands_query_run(options, options->operands[1]),
        .filters = filters,
        .winners = options->best,
        .must_be_done = options->check,
        .rounds = options->run.repeat,
        .devices = options->run.devices,
        .listener = &listener,
    };
    int64_t runs[2];
    if (!history || remeasure_runs(&request, runs, error) != RUN_DONE)
        return EXIT_INTERRUPTED;

    /* The new runs hold only what the filters chose. They are not filtered again, because a filter
     * on the time might now choose other points. */
    RankOptions rank = options_for_ranking(options);
    CompareRequest fresh = {.base = {.id = runs[0], .rank = rank},
                            .other = {.id = runs[1], .rank = rank},
                            .options = {.best = options->best, .threshold = options->threshold}};
    return compare_and_print(history, &fresh, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

/* A file or a pipe gets the bytes as they are, so that `patch` can read them. */
static bool print_sources(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) != 2 || options->check || options->rerun ||
        options->format)
        return fail_input(error,
                          "--sources takes two runs, and no filter, --check, --rerun or --format");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    Query base = operands_query_run(options, options->operands[0]);
    Query other = operands_query_run(options, options->operands[1]);
    g_autofree char *text = history ? source_diff(history, &base, &other, error) : NULL;
    g_autoptr(Output) output = text ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    if (!*text)
        notes_add(&command_notes, "the runs have the same specs and sources");
    g_autofree char *printable = text_printable(text, true);
    fputs(isatty(fileno(output->stream)) ? printable : text, output->stream);
    return output_commit(output, error);
}

static int run_diff(const Options *options, GError **error)
{
    if (options->sources)
        return print_sources(options, error) ? EXIT_DONE : EXIT_WORK;
    Format format;
    if (!format_parse(options->format, &format, error) || !gate_knows(options->allow, error))
        return EXIT_INPUT;
    if (options->rerun)
        return rerun(options, format, error);
    if (options->run.repeat || options->run.devices)
        return fail_input(error, "diff takes --repeat and --device only with --rerun");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    return history && diff(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_diff = {"diff", "RUN RUN [FILTER...]", "compare two runs, the base first",
                              FOR_DIFF, run_diff};
