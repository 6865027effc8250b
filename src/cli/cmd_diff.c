/* kbench diff: compares two runs, or a commit with the working tree. */
#include <unistd.h>

#include "analysis/gate.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/compare.h"
#include "core/source_diff.h"
#include "report/diff.h"

static bool print_and_check(const Comparison *comparison, const Options *options, Format format,
                            GError **error)
{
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

static bool may_measure(const Options *options)
{
    return options->rerun || (options->check && !options->no_rerun);
}

static bool check_options(const Options *options, GError **error)
{
    const RunConfig *run = &options->run;
    if (options->rerun && options->no_rerun)
        return fail_input(error, "give --rerun or --no-rerun, not both");
    if (!may_measure(options) && (run->repeat || run->devices || run->search.time_budget > 0))
        return fail_input(error, "diff takes --repeat, --device and --time-budget only if it may "
                                 "measure again, with --rerun or --check");
    return gate_knows(options->allow, error);
}

/* Returns NULL without an error if it was stopped. */
static ComparedRuns *compare(History *history, const Options *options, GError **error)
{
    g_auto(GStrv) filters = operands_filters(options, 2);
    CompareRequest stored = {.base = operands_query_run(options, options->operands[0]),
                             .other = operands_query_run(options, options->operands[1]),
                             .options = {filters, options->best, .threshold = options->threshold}};
    if (!may_measure(options))
        return compare_runs(history, &stored, error);
    Listener listener = progress_listener(false);
    RemeasureRequest request = {
        .history = history,
        .base = stored.base,
        .other = stored.other,
        .options = stored.options,
        .limits = {options->run.repeat, options->run.search.time_budget, options->check},
        .devices = options->run.devices,
        .listener = &listener,
    };
    return options->rerun ? compare_in_pairs(&request, error)
                          : compare_for_gate(&request, options->allow, error);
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

static int compare_with_revision(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error) || !gate_knows(options->allow, error))
        return EXIT_INPUT;
    if (options->sources || options->no_rerun)
        return fail_input(error,
                          "--against measures in pairs, and takes no --sources or --no-rerun");
    g_autoptr(RunConfig) config = operands_config(options, 0);
    if (!*config->spec.paths)
        return fail_input(error, "--against needs a spec: kbench diff --against main gemm.yaml");
    g_autofree char *history = history_default_path(options->db);
    Listener listener = progress_listener(false);
    listener.wants[EVENT_RESULT] = false;
    RevisionsRequest request = operands_revisions(options, config, history, &listener);
    g_autoptr(ComparedRuns) compared = revisions_compare_against(&request, options->against, error);
    progress_clear();
    if (!compared)
        return EXIT_INTERRUPTED;
    return print_and_check(compared->comparison, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

static bool check_builds_nothing(const Options *options, GError **error)
{
    g_autoptr(Options) again = options_parse((const char **)options->words, FOR_DIFF, error);
    return again || fail_within(error, "without --against");
}

static int run_diff(const Options *options, GError **error)
{
    if (options->against)
        return compare_with_revision(options, error);
    if (!check_builds_nothing(options, error))
        return EXIT_INPUT;
    if (options->sources)
        return print_sources(options, error) ? EXIT_DONE : EXIT_WORK;
    Format format;
    if (!format_parse(options->format, &format, error) || !check_options(options, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    char **names = options->operands;
    if (!names[0] || !names[1] || operands_is_filter(history, names[0]) ||
        operands_is_filter(history, names[1])) {
        fail_input(error, "diff needs two runs, the base first: kbench diff last~1 last");
        return EXIT_INPUT;
    }
    g_autoptr(ComparedRuns) compared = compare(history, options, error);
    if (!compared)
        return EXIT_INTERRUPTED;
    return print_and_check(compared->comparison, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_diff = {"diff", "RUN RUN [FILTER...]", "compare two runs, the base first",
                              FOR_DIFF | FOR_COMMITS, run_diff};
