#include <math.h>

#include "analysis/cover.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/fill.h"
#include "cli/save.h"
#include "core/query.h"
#include "export/config.h"
#include "report/best.h"

typedef struct {
    Ranked *ranked;
    GArray *rows;
    Cover *cover;
} Choice;

static void choice_clear(Choice *choice)
{
    g_clear_pointer(&choice->cover, cover_free);
    g_clear_pointer(&choice->rows, g_array_unref);
    g_clear_pointer(&choice->ranked, ranked_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

/* A choice that is made already is made again, from the same run as it is now. */
static bool choose(Choice *choice, History *history, const Options *options, GError **error)
{
    const char *name = query_run_operand(history, options);
    int64_t again = choice->ranked ? choice->ranked->table->run->id : 0;
    choice_clear(choice);
    choice->ranked = again ? query_rank_run(history, again, options, error)
                           : query_rank(history, name, options, error);
    if (!choice->ranked)
        return false;
    const Ranking *ranking = choice->ranked->ranking;
    if (ranking->size && ranking->split->plain) {
        fail_input(error, "no parameter is known to be tunable; name them with --tune");
        return false;
    }
    g_auto(GStrv) filters = query_filters(options, name ? 1 : 0);
    if (!(choice->rows = select_rows(ranking, (const char *const *)filters, error)))
        return false;
    CoverGoal goal = {options->cover, options->within > 0 ? 1 + options->within : 0};
    choice->cover = cover_new(ranking, choice->rows, goal);
    return choice->cover->configs->len ||
           fail_work(error, "there is no winner: no result%s succeeded",
                     *filters ? " that matches" : "");
}

static bool is_unsolvable(G_GNUC_UNUSED const Cover *cover, const CoverProblem *problem)
{
    return !problem->solvable;
}

/* "M=1; M=2 and 3 more", or NULL if `test` is true of no problem. */
static char *name_problems(const Cover *cover, bool (*test)(const Cover *, const CoverProblem *))
{
    enum { NAMED = 10 };
    GString *names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < cover->problems->len; i++) {
        if (!test(cover, cover_problem(cover, i)) || count++ >= NAMED)
            continue;
        g_autoptr(Point) point =
            cover_problem_point(cover->ranking, cover_problem(cover, i)->sample);
        g_autofree char *name = point_describe(point);
        g_string_append_printf(names, "%s%s", count > 1 ? "; " : "", *name ? name : "the problem");
    }
    if (count > NAMED)
        g_string_append_printf(names, " and %d more", count - NAMED);
    return g_string_free(names, !count);
}

static void note_limits(const Choice *choice, const Options *options)
{
    g_autofree char *hopeless = name_problems(choice->cover, is_unsolvable);
    if (hopeless)
        command_note("no config works for %s", hopeless);
    if (options->fill || !(options->cover || options->within > 0))
        return;
    g_autoptr(GPtrArray) gaps = cover_gaps(choice->cover, choice->rows);
    if (gaps->len)
        command_note("the leading configs were not measured at %u point%s%s", gaps->len,
                     gaps->len == 1 ? "" : "s",
                     choice->ranked->table->run->id ? "; --fill measures what the spec allows"
                                                    : "");
}

static bool check_goal(const Cover *cover, GError **error)
{
    g_autofree char *missed = name_problems(cover, cover_misses);
    g_autofree char *reached = best_summary(cover);
    return !missed || fail_work(error, "%s cannot be reached (%s); in the way: %s",
                                isinf(cover->worst) ? "a cover of every problem" : "--within",
                                reached, missed);
}

static bool print_choice(const Cover *cover, Format format, const Options *options, GError **error)
{
    query_note_guess(cover->ranking, &command_notes);
    if (!cover->exact && !format_is_for_people(format))
        command_note("the search was cut short, so a better choice may exist");
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    best_print(output->stream, format, cover);
    return output_commit(output, error) && check_goal(cover, error);
}

static bool write_export(const Cover *cover, const Spec *spec, const Options *options,
                         GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < cover->problems->len; i++) {
        if (cover_problem(cover, i)->row != NO_ROW)
            g_array_append_vals(rows, &cover_problem(cover, i)->row, 1);
    }
    ConfigExportRequest request = {.ranking = cover->ranking,
                                   .rows = rows,
                                   .format = options->format,
                                   .template = options->template,
                                   .spec = spec};
    g_autofree char *note = NULL;
    g_autofree char *text = export_config(&request, &note, error);
    g_autoptr(Output) output = text ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    fputs(text, output->stream);
    g_autofree char *summary = best_summary(cover);
    command_note("%s", summary);
    if (note)
        command_note("%s", note);
    return output_commit(output, error);
}

static bool export_choice(const Cover *cover, History *history, const Options *options,
                          GError **error)
{
    g_autoptr(Spec) spec = NULL;
    return check_goal(cover, error) &&
           save_find_spec(history, cover->ranking->table->run, options->format, &spec, error) &&
           write_export(cover, spec, options, error);
}

static int run_best(const Options *options, GError **error)
{
    Format format = FORMAT_TABLE;
    bool exports = options->template || export_config_has_format(options->format);
    if (options->template && options->format)
        return fail_input(error, "give --format or --template, not both");
    if (!exports && !format_parse(options->format, &format, NULL))
        return fail_input(error,
                          "--format: wants table, csv, json, jsonl, markdown, c-header, vllm, "
                          "triton or tuning-yaml, not '%s'",
                          options->format);
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    g_auto(Choice) choice = {0};
    if (!history || !choose(&choice, history, options, error))
        return EXIT_WORK;
    if (options->fill) {
        g_autoptr(GPtrArray) gaps = cover_gaps(choice.cover, choice.rows);
        int status = fill_run(history, choice.ranked->table->run, gaps, error);
        if (*error || status != EXIT_DONE || !choose(&choice, history, options, error))
            return status;
    }
    note_limits(&choice, options);
    bool done = exports ? export_choice(choice.cover, history, options, error)
                        : print_choice(choice.cover, format, options, error);
    return done ? EXIT_DONE : EXIT_WORK;
}

const Command command_best = {"best", "[RUN] [FILTER...]",
                              "print each problem's winner, or a few configs for all", FOR_BEST,
                              run_best};
