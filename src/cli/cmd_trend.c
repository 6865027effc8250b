/* kbench trend: follows each problem's best result over the runs of a name. */
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/trend.h"
#include "plot/trend.h"
#include "report/trend.h"

static bool wants_svg(const Options *options)
{
    if (options->format)
        return g_str_equal(options->format, "svg");
    return options->output && g_str_has_suffix(options->output, ".svg");
}

/* A benchmark's name may have a space or a colon in it, as a filter does. */
static bool is_name(History *history, const char *operand)
{
    g_autoptr(GPtrArray) runs = history_list_main_runs(history, NULL);
    for (guint i = 0; runs && i < runs->len; i++) {
        if (g_strcmp0(((const Run *)runs->pdata[i])->name, operand) == 0)
            return true;
    }
    return !operands_is_filter(history, operand);
}

static int run_trend(const Options *options, GError **error)
{
    Format format = FORMAT_TABLE;
    if (!wants_svg(options) && !format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    bool has_name = *options->operands && is_name(history, *options->operands);
    g_auto(GStrv) filters = operands_filters(options, has_name);
    TrendRequest request = {has_name ? *options->operands : NULL, options_for_ranking(options),
                            (const char **)filters, options->threshold};
    g_autoptr(Trend) trend = trend_load(history, &request, error);
    g_autoptr(Output) output = trend ? output_new(options->output, error) : NULL;
    if (!output)
        return EXIT_WORK;
    if (!trend->series->len)
        command_note("no result matches");
    g_autofree char *svg = wants_svg(options) ? draw_trend(trend) : NULL;
    if (svg)
        fputs(svg, output->stream);
    else
        trend_print(output->stream, format, trend);
    return output_commit(output, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_trend = {"trend", "[NAME] [FILTER...]",
                               "follow each problem's best over commits", FOR_TREND, run_trend};
