/* Ranks a table's configs within each problem, never across problems. */
#pragma once

#include "results/objective.h"

/* Any member may be NULL, which keeps the run's own split or objective. */
typedef struct {
    GStrv problem, tune;
    const char *metric; /* a name in any letter case, or a prefix that only one has */
} RankOptions;

/* A run has this fact from when it is resumed or steered until its finals are over. It is the first
 * row that any earlier final knew nothing of. */
#define FACT_NEWCOMERS "newcomers from"

typedef enum {
    TIED_UNKNOWN, /* There are too few samples to look for a difference. */
    TIED_NO,
    TIED_YES,
    TIED_UNSURE, /* Noise hides the answer. */
} Tied;

#define NO_ROW G_MAXUINT32

/* A ranking describes the table as it was. Make a new one when the table's revision changes. */
typedef struct {
    const Table *table;
    size_t size;
    Split *split;
    Objective objective; /* what it ranks by, with the metric's full name */
    bool by_stage;       /* Finalists rank first. With --metric, only the metric counts. */
    int metric;          /* the objective's column, or OBJECTIVE_TIME */

    guint32 *order; /* every row: by problem in mesh order, then by rank, failures last.
                       For a plain benchmark, mesh order */
    /* These four have an element for each row. */
    guint32 *problem; /* from 0, in mesh order */
    guint32 *rank;    /* from 1; 0 if it has none */
    guint8 *tied;     /* a Tied: whether it is as good as its problem's best */
    double *slowdown; /* see ranking_slowdown */

    size_t problem_count;
    guint32 *best; /* by problem: its winner, or NO_ROW */
} Ranking;

Ranking *ranking_new(const Table *table, const RankOptions *options, GError **error);
/* Finalists rank first in this one even where a newcomer has beaten them. */
Ranking *ranking_new_for_final(const Table *table, GError **error);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

/* Returns "time", or the metric's name. */
const char *ranking_objective(const Ranking *ranking);
/* Whether no result has the metric that the run is to be ranked by. */
bool ranking_lacks_objective(const Ranking *ranking);

/* Returns how many times worse the row is than its problem's best, such as 1.16, or NAN. */
double ranking_slowdown(const Ranking *ranking, size_t row);
/* Returns the standard deviation of the row's samples as a share of its time, or NAN with too
 * few samples. A rare spike counts for little, as it does in the time. */
double table_spread(const Table *table, size_t row);

/* Returns the split that a ranking with these options has. The caller frees it. */
Split *ranking_choose_split(const Table *table, const RankOptions *options, GError **error);
