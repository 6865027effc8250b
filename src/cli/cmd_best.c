/* kbench best: prints or exports each problem's winner, or a cover. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/best.h"
#include "core/fill.h"

static int run_best(const Options *options, GError **error)
{
    const OutputFormat *format = output_format_for_best(options->format, options->template, error);
    if (!format)
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    g_auto(GStrv) filters = NULL;
    Query query = operands_query(history, options, &filters);
    CoverGoal goal = best_goal(options->cover, options->within);
    g_autoptr(Best) best = best_choose_checked(history, &query, goal, NULL, error);
    if (!best)
        return EXIT_WORK;
    if (options->fill) {
        g_autoptr(GPtrArray) gaps = cover_gaps(best->cover, best->ranked->rows);
        Listener listener = progress_listener(false);
        int status = fill_run(history, best->ranked->table->run, gaps, &listener, error);
        progress_clear();
        if (*error || status != EXIT_DONE)
            return status;
        /* By now `last` may name another run. */
        query.id = best->ranked->table->run->id;
        best_free(best);
        best = best_choose_checked(history, &query, goal, NULL, error);
        if (!best)
            return EXIT_WORK;
    }
    best_note_unsolvable(best, &command_notes);
    if (!options->fill)
        best_note_gaps(best, &command_notes);
    BestOutput output = {options->output, format, options->template, &command_notes};
    return best_save(best, history, &output, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_best = {"best", "[RUN] [FILTER...]",
                              "print each problem's winner, or a few configs for all", FOR_BEST,
                              run_best};
