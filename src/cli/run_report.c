#include "cli/run_report.h"

#include <inttypes.h>

#include "analysis/select.h"
#include "cli/command.h"
#include "core/best.h"
#include "core/show.h"
#include "db/results.h"
#include "report/best.h"
#include "report/text_plot.h"

static bool print_text_plot(const char *name, History *history, int64_t run, GError **error)
{
    TextPlot plot;
    if (!text_plot_parse(name, &plot, error))
        return false;
    g_autoptr(Table) table = history_load_table(history, run, error);
    if (!table)
        return false;
    g_autoptr(GArray) rows = select_in_mesh_order(table);
    text_plot_print(stdout, plot, table, rows);
    return true;
}

static bool print_build_count(History *history, int64_t id, GError **error)
{
    g_autoptr(Run) run = history_get_run(history, id, error);
    if (!run)
        return false;
    printf("Number of valid built specs: %" PRId64 " (out of %" PRId64 ")\n",
           run->results - run->failed, MAX(run->progress.total, run->results));
    return true;
}

/* If nothing works, the ranking shows why. */
static bool print_cover(int size, History *history, const ShowRequest *ranking, GError **error)
{
    g_autoptr(Best) best = best_choose(history, &ranking->query, best_goal(size, 0), NULL);
    if (!best)
        return show_print(stdout, history, ranking, error);
    best_note_unsolvable(best, &command_notes);
    best_print(stdout, ranking->format->layout, best->cover, NULL);
    return true;
}

bool run_report_print(const RunConfig *config, History *history, int64_t run, GError **error)
{
    ShowRequest ranking = {
        .query = {.id = run,
                  .rank = {config->problem, config->tune, config->report.metric},
                  .notes = &command_notes},
        .format = output_format_for_show(config->report.format, false, error),
        .top = config->report.top,
    };
    if (!ranking.format)
        return false;
    bool for_people = format_is_for_people(ranking.format->layout);
    if (for_people && config->build_only) {
        /* The ranking of a run that only builds is the list of its compile times. */
        bool quiet = g_strcmp0(config->report.plot, "none") == 0;
        if (!quiet && !show_print(stdout, history, &ranking, error))
            return false;
        return print_build_count(history, run, error);
    }
    if (for_people && config->report.plot)
        return print_text_plot(config->report.plot, history, run, error);
    if (for_people && config->cover)
        return print_cover(config->cover, history, &ranking, error);
    return show_print(stdout, history, &ranking, error);
}
