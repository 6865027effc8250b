/* kbench best: prints or exports each problem's winner, or a cover. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "core/best.h"
#include "core/fill.h"
#include "core/show.h"

static bool check_options(const Options *options, GError **error)
{
    for (char **name = options->allow; name && *name; name++) {
        if (!g_str_equal(*name, "unfinished"))
            return fail_input(error, "--allow: wants unfinished, not '%s'", *name);
    }
    if (options->into && options->output)
        return fail_input(error, "give --into or --output, not both");
    if ((options->begin || options->end) && !options->into)
        return fail_input(error, "--begin and --end are the markers of --into");
    if (options->check && !options->into && (!options->output || g_str_equal(options->output, "-")))
        return fail_input(error, "--check needs the file to check, from --into or --output");
    return !options->check || !options->fill ||
           fail_input(error, "--check changes nothing, so it does not go with --fill");
}

/* With --into, the file's ending gives the default. */
static const OutputFormat *choose_format(const Options *options, GError **error)
{
    const char *name = options->format;
    if (options->into && !name && !options->template) {
        if (g_regex_match_simple("\\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hip|inc)$", options->into,
                                 G_REGEX_RAW, 0))
            name = "c-header";
        else if (g_str_has_suffix(options->into, ".py"))
            name = "python";
        else if (g_str_has_suffix(options->into, ".md"))
            name = "markdown";
        if (!name) {
            fail_input(error, "--into: say what %s is to get, with --format or --template",
                       options->into);
            return NULL;
        }
    }
    return output_format_for_best(name, options->template, error);
}

static BestOutput output_of(const Options *options, const OutputFormat *format)
{
    BestOutput output = {options->into ? options->into : options->output,
                         format,
                         options->template,
                         &command_notes,
                         (const char **)options->keep,
                         options->allow && *options->allow,
                         .only_checks = options->check};
    if (options->into) {
        output.begin = options->begin ? options->begin : "kbench:begin";
        output.end = options->end ? options->end : "kbench:end";
    }
    return output;
}

/* A front has several configs for a problem, so it is written as `show` writes results. */
static int print_front(const Options *options, GError **error)
{
    if (options->cover || options->within > 0 || options->fill || options->template ||
        options->into || options->check || options->keep)
        return fail_input(error, "--pareto takes only --metric, --format and --output");
    const OutputFormat *format = output_format_for_show(options->format, false, error);
    if (!format)
        return EXIT_INPUT;
    g_autoptr(History) history = operands_open_history(options, HISTORY_READ, error);
    if (!history)
        return EXIT_WORK;
    g_auto(GStrv) filters = NULL;
    ShowRequest request = {operands_query(history, options, &filters), format, .pareto = true};
    return show_save(options->output, history, &request, error) ? EXIT_DONE : EXIT_WORK;
}

static int run_best(const Options *options, GError **error)
{
    if (options->pareto)
        return print_front(options, error);
    const OutputFormat *format =
        check_options(options, error) ? choose_format(options, error) : NULL;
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
    if (!best_add_selector(&best, history, &query, format, NULL, error))
        return EXIT_WORK;
    best_note_unsolvable(best, &command_notes);
    if (!options->fill)
        best_note_gaps(best, &command_notes);
    BestOutput output = output_of(options, format);
    return best_save(best, &output, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_best = {"best", "[RUN] [FILTER...]",
                              "print each problem's winner, or a few configs for all", FOR_BEST,
                              run_best};
