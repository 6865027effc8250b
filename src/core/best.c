#include "core/best.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "analysis/weights.h"
#include "backends/python/triton.h"
#include "base/error.h"
#include "base/file.h"
#include "core/export.h"
#include "core/full_check.h"
#include "core/run.h"
#include "report/best.h"
#include "report/results.h"

CoverGoal best_goal(int most, double within)
{
    return (CoverGoal){.most = most, .within = within > 0 ? 1 + within : 0};
}

Best *best_choose(History *history, const Query *query, CoverGoal goal, GError **error)
{
    g_autoptr(Best) best = g_new0(Best, 1);
    best->ranked = query_load(history, query, error);
    if (!best->ranked)
        return NULL;
    const Ranking *ranking = best->ranked->ranking;
    if (ranking->size && ranking->split->plain) {
        fail_input(error, "no parameter is known to be tunable; name them with --tune");
        return NULL;
    }
    best->ranked->rows = select_rows(ranking, query->filters, error);
    if (!best->ranked->rows || !weights_check(ranking, error))
        return NULL;
    best->cover = cover_new(ranking, best->ranked->rows, goal);
    if (!best->cover->configs->len) {
        bool filtered = query->filters && *query->filters;
        fail_work(error, "there is no winner: no result%s succeeded",
                  filtered ? " that matches" : "");
        return NULL;
    }
    return g_steal_pointer(&best);
}

Best *best_choose_checked(History *history, const Query *query, CoverGoal goal, Cancel *cancel,
                          GError **error)
{
    g_autoptr(Best) best = best_choose(history, query, goal, error);
    if (!best || !full_check_is_needed(best->cover))
        return g_steal_pointer(&best);
    const Run *run = best->ranked->table->run;
    Choice choice = {query->rank, query->filters, goal};
    if (!full_check_picks(history, run, &choice, query->notes,
                          cancel ? cancel : run_catch_signals())) {
        fail_work(error, "the full check was stopped, so nothing is picked");
        return NULL;
    }
    /* By now `last` may name another run. */
    Query again = *query;
    again.id = run->id;
    return best_choose(history, &again, goal, error);
}

void best_free(Best *best)
{
    if (!best)
        return;
    g_clear_pointer(&best->cover, cover_free);
    ranked_free(best->ranked);
    g_free(best);
}

GArray *best_rows(const Cover *cover)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < cover->problems->len; i++) {
        guint32 row = cover_problem(cover, i)->row;
        if (row != NO_ROW)
            g_array_append_val(rows, row);
    }
    return rows;
}

static bool is_unsolvable(G_GNUC_UNUSED const Cover *cover, const CoverProblem *problem)
{
    return !problem->solvable;
}

/* Returns a list such as "M=1; M=2 and 3 more", or NULL if no problem passes `test`. */
static char *name_problems(const Cover *cover, bool (*test)(const Cover *, const CoverProblem *))
{
    enum { MOST_NAMED = 10 };
    GString *names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < cover->problems->len; i++) {
        const CoverProblem *problem = cover_problem(cover, i);
        if (!test(cover, problem))
            continue;
        count++;
        if (count > MOST_NAMED)
            continue;
        g_autoptr(Point) point = cover_problem_point(cover->ranking, problem->sample);
        g_autofree char *name = point_describe(point);
        g_string_append_printf(names, "%s%s", count > 1 ? "; " : "", *name ? name : "the problem");
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    return g_string_free(names, count == 0);
}

void best_note_unsolvable(const Best *best, const Notes *notes)
{
    g_autofree char *names = name_problems(best->cover, is_unsolvable);
    if (names)
        notes_add(notes, "no config works for %s", names);
}

void best_note_gaps(const Best *best, const Notes *notes)
{
    CoverGoal goal = best->cover->goal;
    if (!goal.most && goal.within == 0)
        return;
    g_autoptr(GPtrArray) gaps = cover_gaps(best->cover, best->ranked->rows);
    bool can_fill = best->ranked->table->run->id != 0;
    if (gaps->len)
        notes_add(notes, "the leading configs were not measured at %u point%s%s", gaps->len,
                  gaps->len == 1 ? "" : "s",
                  can_fill ? "; --fill measures what the spec allows" : "");
}

static bool check_goal(const Cover *cover, GError **error)
{
    g_autofree char *missed = name_problems(cover, cover_misses);
    if (!missed)
        return true;
    g_autofree char *reached = best_summary(cover);
    return fail_work(error, "%s cannot be reached (%s); in the way: %s",
                     isinf(cover->worst) ? "a cover of every problem" : "--within", reached,
                     missed);
}

static bool save_report(const Cover *cover, const BestOutput *output, GError **error)
{
    Format layout = output->format->layout;
    query_note_guess(cover->ranking, output->notes);
    if (!cover->exact && !format_is_for_people(layout))
        notes_add(output->notes, "the search was cut short, so a better choice may exist");
    g_autoptr(Output) file = output_new(output->path, error);
    if (!file)
        return false;
    best_print(file->stream, layout, cover);
    return output_commit(file, error);
}

static bool check_not_interpreted(const Table *table, const GArray *rows, GError **error)
{
    for (guint i = 0; i < rows->len; i++) {
        const char *flags = table_row(table, select_at(rows, i))->flags;
        if (flags && strstr(flags, FLAG_INTERPRETED))
            return fail_input(error, "these times are those of Triton's interpreter, and say "
                                     "nothing of a GPU, so no config is exported");
    }
    return true;
}

static bool save_configs(const Cover *cover, History *history, const BestOutput *output,
                         GError **error)
{
    g_autoptr(GArray) rows = best_rows(cover);
    if (!check_not_interpreted(cover->ranking->table, rows, error))
        return false;
    g_autoptr(Spec) spec = export_load_spec(history, cover->ranking->table->run, output->format);
    OutputRequest request = {.format = output->format,
                             .ranking = cover->ranking,
                             .rows = rows,
                             .template = output->template,
                             .spec = spec};
    if (!export_save(output->path, &request, error))
        return false;
    g_autofree char *summary = best_summary(cover);
    notes_add(output->notes, "%s", summary);
    notes_add(output->notes, "%s", output->format->config->untuned);
    return true;
}

bool best_save(const Best *best, History *history, const BestOutput *output, GError **error)
{
    g_autofree char *idle = results_describe_idle(run_fact(best->ranked->table->run, FACT_IDLE));
    if (idle)
        notes_add(output->notes, "%s", idle);
    if (output->format->config)
        return check_goal(best->cover, error) && save_configs(best->cover, history, output, error);
    return save_report(best->cover, output, error) && check_goal(best->cover, error);
}
