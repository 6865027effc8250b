#include "analysis/standings.h"

#include "analysis/select.h"

static void close_span(Standings *standings, guint first)
{
    if (first == standings->count)
        return;
    guint best = first;
    for (guint i = first; standings->ranking->split->plain && i < standings->count; i++)
        best = standings->excess[i] < standings->excess[best] ? i : best;
    double least = standings->excess[best];
    for (guint i = first; i < standings->count; i++)
        standings->excess[i] -= least;
    ProblemSpan span = {first, standings->count, standings->rows[best]};
    g_array_append_val(standings->spans, span);
}

static bool is_tuned_and_varies(const Standings *standings, int index)
{
    const Ranking *ranking = standings->ranking;
    Param param = table_param(ranking->table, index)->param;
    if (param.flags & PARAM_DERIVED ||
        (!ranking->split->plain && split_is_problem(ranking->split, param.name)))
        return false;
    for (guint i = 1; i < standings->count; i++) {
        if (table_cell(ranking->table, standings->rows[i], index) !=
            table_cell(ranking->table, standings->rows[0], index))
            return true;
    }
    return false;
}

Standings *standings_new(const Ranking *ranking, const GArray *rows)
{
    Standings *standings = g_new(Standings, 1);
    *standings = (Standings){.ranking = ranking,
                             .rows = g_new(guint32, rows->len),
                             .excess = g_new(double, rows->len),
                             .spans = g_array_new(false, false, sizeof(ProblemSpan)),
                             .params = g_array_new(false, false, sizeof(int))};
    bool plain = ranking->split->plain;
    guint first = 0;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        double size = log(objective_value(ranking->table, row, ranking->metric));
        if (!isfinite(size) || (!plain && !ranking->rank[row]))
            continue;
        if (!plain && standings->count &&
            ranking->problem[row] != ranking->problem[standings->rows[first]]) {
            close_span(standings, first);
            first = standings->count;
        }
        standings->rows[standings->count] = row;
        standings->excess[standings->count++] = ranking->objective.maximise ? -size : size;
    }
    close_span(standings, first);
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        if (is_tuned_and_varies(standings, i))
            g_array_append_val(standings->params, i);
    }
    return standings;
}

void standings_free(Standings *standings)
{
    g_free(standings->rows);
    g_free(standings->excess);
    g_array_unref(standings->spans);
    g_array_unref(standings->params);
    g_free(standings);
}

bool standings_are_searched(const Standings *standings)
{
    const char *strategy = run_fact(standings->ranking->table->run, FACT_SEARCH);
    return strategy && !g_str_equal(strategy, "grid");
}
