/* kbench plot: draws a chart of one or more runs, in SVG. */
#include <string.h>

#include "analysis/front.h"
#include "analysis/roofline.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "plot/draw.h"
#include "plot/scatter_svg.h"
#include "report/results.h"

static const char *without_dollar(const char *name)
{
    return name && *name == '$' ? name + 1 : name;
}

static bool choose_chart(const Options *options, ChartOptions *asked, GError **error)
{
    const char *x = without_dollar(options->x), *y = without_dollar(options->y);
    ChartKind kind = options->progress ? CHART_PROGRESS
                     : y               ? CHART_HEAT
                     : x               ? CHART_LINE
                                       : CHART_BARS;
    *asked =
        (ChartOptions){.kind = kind, .x = x, .y = y, .best = options->best, .top = options->top};
    if (options->progress && (x || y))
        return fail_input(error, "--progress takes no --x or --y");
    if (y && (!x || g_str_equal(x, y)))
        return fail_input(error, "a heat map needs two parameters: --x NAME --y NAME");
    if (kind != CHART_BARS && (options->best || options->top))
        return fail_input(error, "--best and --top are for bars, not for --x or --progress");
    return true;
}

static bool check_scatter(const Options *options, GError **error)
{
    if (options->progress || options->best || options->top ||
        (options->roofline && (options->scatter || options->x || options->y)))
        return fail_input(error, "--scatter takes only --x and --y, and --roofline takes neither");
    return true;
}

static bool check_output(const Options *options, GError **error)
{
    const char *ending = options->output ? strrchr(options->output, '.') : NULL;
    if (ending && !strchr(ending, '/') && g_ascii_strcasecmp(ending, ".svg") != 0)
        return fail_input(error, "%s: plot writes SVG, so name the file .svg", options->output);
    return true;
}

/* A run is labelled as the user named it, unless that name will not last. So `last` becomes a tag
 * or a number. */
static const char *name_run(const char *operand, const Run *run)
{
    if (!run->id || (operand && g_strv_contains((const char **)run->tags, operand)))
        return operand;
    g_autofree char *number = g_strdup_printf("run %" G_GINT64_FORMAT, run->id);
    return text_intern(run->tags[0] ? run->tags[0] : number);
}

static bool write_chart(const Chart *chart, const char *path, GError **error)
{
    g_autoptr(Output) output = output_new(path, error);
    if (!output)
        return false;
    for (guint i = 0; i < chart->notes->len; i++)
        command_note("%s", (char *)chart->notes->pdata[i]);
    g_autofree char *svg = draw_chart(chart);
    fputs(svg, output->stream);
    return output_commit(output, error);
}

static bool plot(History *history, const Options *options, ChartOptions asked, GError **error)
{
    int named = 0;
    while (options->operands[named] && !operands_is_filter(history, options->operands[named]))
        named++;
    if (named > CHART_MAX_SERIES)
        return fail_input(error, "plot takes at most %d runs", CHART_MAX_SERIES);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)ranked_free);
    ChartRun runs[CHART_MAX_SERIES];
    for (int i = 0; i < MAX(named, 1); i++) {
        const char *operand = named ? options->operands[i] : NULL;
        Query query = operands_query_run(options, operand);
        Ranked *ranked = query_load(history, &query, error);
        if (!ranked)
            return false;
        g_ptr_array_add(kept, ranked);
        runs[i] = (ChartRun){name_run(operand, ranked->table->run), ranked->ranking};
    }
    query_note_guess(runs[0].ranking, &command_notes);
    g_auto(GStrv) filters = operands_filters(options, named);
    asked.filters = filters;
    g_autoptr(Chart) chart = chart_new(runs, kept->len, &asked, error);
    return chart && write_chart(chart, options->output, error);
}

static bool plot_scatter(History *history, const Options *options, GError **error)
{
    g_auto(GStrv) filters = NULL;
    Query query = operands_query(history, options, &filters);
    g_autoptr(Ranked) ranked = query_select(history, &query, error);
    if (!ranked)
        return false;
    g_autoptr(Standings) standings = standings_new(ranked->ranking, ranked->rows);
    const char *y = options->y ? options->y : ranking_objective(ranked->ranking);
    const char *x = options->x ? options->x : front_second_objective(ranked->ranking);
    if (!x && !options->roofline)
        return fail_input(error, "--scatter needs --x, unless the run has several objectives");
    g_autoptr(Scatter) scatter =
        options->roofline ? roofline_new(standings, roofline_peaks(ranked->table->run), error)
                          : scatter_new(standings, x, y, error);
    g_autoptr(Output) output = scatter ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    if (options->roofline && !(scatter->roof.gflops > 0))
        command_note("there is no roof, since kbench doctor has not measured this device's peaks");
    g_autofree char *title = results_title(ranked->table->run), *svg = scatter_svg(scatter, title);
    fputs(svg, output->stream);
    return output_commit(output, error);
}

/* Whether one run with several objectives is to be drawn, and no option says how. */
static bool defaults_to_front(History *history, const Options *options, ChartOptions asked)
{
    char **operands = options->operands;
    if (asked.kind != CHART_BARS || asked.best || asked.top ||
        (operands[0] && operands[1] && !operands_is_filter(history, operands[1])))
        return false;
    const char *name =
        operands[0] && !operands_is_filter(history, operands[0]) ? operands[0] : "last";
    int64_t id = history_find_run(history, name, NULL);
    g_autoptr(Run) run = id ? history_get_run(history, id, NULL) : NULL;
    return run && run_objectives(run).count > 1;
}

static int run_plot(const Options *options, GError **error)
{
    ChartOptions asked = {0};
    bool scatters = options->scatter || options->roofline;
    if (!(scatters ? check_scatter(options, error) : choose_chart(options, &asked, error)) ||
        !check_output(options, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    scatters = scatters || (history && defaults_to_front(history, options, asked));
    bool drawn = history && (scatters ? plot_scatter(history, options, error)
                                      : plot(history, options, asked, error));
    return drawn ? EXIT_DONE : EXIT_WORK;
}

const Command command_plot = {"plot", "[RUN...] [FILTER...]", "draw a chart, in SVG", FOR_PLOT,
                              run_plot};
