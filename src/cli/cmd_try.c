/* kbench try: races a changed winner against the winner, within its run. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/export.h"
#include "core/try.h"

static int report(const Options *options, const OutputFormat *format, const Tries *tries,
                  GError **error)
{
    const Ranking *ranking = tries_ranking(tries);
    OutputRequest output = {.format = format,
                            .ranking = ranking,
                            .rows = tries_rows(tries),
                            .history = tries_history(tries)};
    if (!export_save(options->output, &output, error))
        return EXIT_WORK;
    fflush(stdout);
    const GArray *outcomes = tries_outcomes(tries);
    bool any_ok = false;
    for (guint i = 0; i < outcomes->len; i++) {
        const TryOutcome *outcome = &g_array_index(outcomes, TryOutcome, i);
        command_note("%s", outcome->text);
        any_ok |= outcome->row != NO_ROW && ranking->rank[outcome->row];
    }
    return any_ok ? EXIT_DONE : EXIT_WORK;
}

static int run_try(const Options *options, GError **error)
{
    const OutputFormat *format = output_format_for_show(options->format, false, error);
    g_autoptr(History) history =
        format ? operands_open_history(options, HISTORY_READ, error) : NULL;
    if (!history)
        return EXIT_INPUT;
    const char *first = options->operands[0];
    bool names_run = first && !operands_is_filter(history, first);
    TryRequest request = {.run = history_find_run(history, names_run ? first : NULL, error),
                          .filters = (const char **)options->run.filters,
                          .changes = (const char **)options->operands + names_run,
                          .around = options->around,
                          .notes = &command_notes};
    if (!request.run)
        return EXIT_INPUT;
    if (options->around == (*request.changes != NULL))
        return fail_input(error, "try: give either NAME=VALUE or --around (see --help)");
    g_autoptr(Tries) tries = tries_submit(history_path(history), &request, error);
    Listener listener = progress_listener(options->run.report.verbose);
    bool ok = tries && tries_await(tries, &listener, error);
    progress_clear();
    return ok ? report(options, format, tries, error) : EXIT_WORK;
}

const Command command_try = {"try", "[RUN] NAME=VALUE...",
                             "race a changed winner against the winner, within its run", FOR_TRY,
                             run_try};
