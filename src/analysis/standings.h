/* Says how far each result of a selection is from the best of its problem in that selection, which
 * is what the analyses of a run's parameters start from. A plain benchmark counts as one problem.
 */
#pragma once

#include "analysis/rank.h"

typedef struct {
    guint first, end; /* its part of the standings */
    guint32 winner;   /* a row */
} ProblemSpan;

typedef struct {
    const Ranking *ranking;
    guint count;
    guint32 *rows;  /* those with a rank and a positive objective, in the selection's order */
    double *excess; /* for each: the log of its cost over its winner's */
    GArray *spans;  /* of ProblemSpan */
    GArray *params; /* of int: the tuned parameters that vary among the rows */
} Standings;

/* `rows` is a selection in the ranking's order. */
Standings *standings_new(const Ranking *ranking, const GArray *rows);
void standings_free(Standings *standings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standings, standings_free)

static inline const ProblemSpan *standings_span(const Standings *standings, guint index)
{
    return &g_array_index(standings->spans, ProblemSpan, index);
}

/* The least excess in each problem, summed over the problems that have one. */
typedef struct {
    double sum, least;
    guint problems, last;
} LeastSum;

/* The problems must come in order. A config that is ranked behind the winner does not count as
 * better than it, whatever its few samples say. */
static inline void least_add(LeastSum *total, guint problem, double excess)
{
    excess = MAX(excess, 0);
    if (!total->problems || total->last != problem) {
        *total = (LeastSum){total->sum + excess, excess, total->problems + 1, problem};
    } else if (excess < total->least) {
        total->sum += excess - total->least;
        total->least = excess;
    }
}

/* Returns the geometric mean of the slowdowns, or NAN if there is none. */
static inline double least_slowdown(const LeastSum *total)
{
    return total->problems ? exp(fmax(total->sum, 0) / total->problems) : NAN;
}

/* Whether a search chose the run's configs, so that the others were never measured. */
bool standings_are_searched(const Standings *standings);
