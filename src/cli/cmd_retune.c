/* kbench retune: measures a run's best configs from today's sources, once or on every save. */
#include <inttypes.h>

#include "analysis/gate.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/retune_watch.h"
#include "core/run.h"
#include "report/diff.h"

typedef struct {
    const Options *options;
    Format format;
    const Retune *retune;
    int edits; /* of the last status */
} Printer;

static bool print_verdict(const Printer *printer, const Comparison *comparison, const Ranked *today,
                          GError **error)
{
    progress_clear();
    g_autoptr(Output) output = output_new(printer->options->output, error);
    if (!output)
        return false;
    compare_note_caveats(comparison, false, &command_notes);
    diff_print(output->stream, printer->format, comparison, false);
    if (!output_commit(output, error))
        return false;
    retune_note_winners(printer->retune, today);
    return true;
}

static int retune_once(const Printer *printer, GError **error)
{
    g_auto(RetuneRound) round = {.cancel = run_catch_signals()};
    g_autoptr(Ranked) today = retune_measure(printer->retune, &round, error);
    g_autoptr(ComparedRuns) compared =
        today ? retune_judge(printer->retune, &round, today, error) : NULL;
    progress_clear();
    if (!compared)
        return EXIT_INTERRUPTED;
    if (!print_verdict(printer, compared->comparison, today, error))
        return EXIT_WORK;
    const Options *options = printer->options;
    if (options->check && !gate_check(compared->comparison, options->allow, error))
        fail_within(error, "the check failed");
    return EXIT_DONE;
}

static void note_preview(const Comparison *comparison)
{
    const Pair *pair = &g_array_index(comparison->pairs, Pair, 0);
    g_autoptr(Point) point = table_point(comparison->base->table, pair->base_row);
    g_autofree char *config = point_describe(point);
    g_autoptr(GString) verdict = g_string_new(verdict_name(pair->verdict));
    if (!isnan(pair->ratio))
        comparison_append_percent(g_string_append(verdict, ", "), pair->ratio);
    command_note("first verdict: %s (%s)", verdict->str, config);
}

static void on_verdict(void *context, const Comparison *comparison, const Ranked *today)
{
    g_autoptr(GError) error = NULL;
    if (!today && comparison_has_match(comparison))
        note_preview(comparison);
    if (today && !print_verdict(context, comparison, today, &error))
        command_note("%s", error->message);
}

static void on_status(void *context, const RetuneStatus *status)
{
    Printer *printer = context;
    if (status->edits > printer->edits && status->saved)
        command_note("%s was saved", run_config_shorten(printer->retune->config, status->saved));
    printer->edits = status->edits;
    if (status->stage != RETUNE_WAITING || !status->edits)
        return;
    g_auto(GStrv) lines = g_strsplit(status->failure ? status->failure : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line)
            command_note("%s", *line);
    }
    command_note("watching the sources of run %" PRId64 "; Ctrl-C ends it",
                 printer->retune->base->table->run->id);
}

static int run_retune(const Options *options, GError **error)
{
    Printer printer = {.options = options};
    if (!format_parse(options->format, &printer.format, error) ||
        !gate_knows(options->allow, error))
        return EXIT_INPUT;
    if (options->watch && options->check)
        return fail_input(error, "give --watch or --check, not both");
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    g_auto(GStrv) filters = NULL;
    Listener listener = progress_listener(false);
    if (options->watch)
        listener.wants[EVENT_RESULT] = listener.wants[EVENT_PROGRESS] = false;
    RetuneRequest request = {
        .history = history_path(history),
        .query = operands_query(history, options, &filters),
        .top = options->top,
        .threshold = options->threshold,
        .limits = {0, options->run.search.time_budget, options->check},
        .listener = &listener,
    };
    g_autoptr(Retune) retune = retune_new(&request, error);
    if (!retune)
        return EXIT_INPUT;
    printer.retune = retune;
    if (!options->watch)
        return retune_once(&printer, error);
    RetuneWatcher watcher = {true, run_catch_signals(), on_status, on_verdict, &printer};
    return retune_watch(retune, &watcher, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_retune = {"retune", "[RUN] [FILTER...]",
                                "judge the best configs again, from today's sources and tools",
                                FOR_RETUNE, run_retune};
