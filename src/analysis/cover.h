/* Chooses the config that each problem is to use: its winner, or the best of a few configs that
 * serve all problems. */
#pragma once

#include "analysis/rank.h"
#include "analysis/setcover.h"

/* If both members are zero, each problem gets its winner. */
typedef struct {
    size_t most;   /* configs; 0 for any number */
    double within; /* the slowdown to reach with the fewest configs, such as 1.03; or 0 */
} CoverGoal;

typedef struct {
    guint32 sample;  /* any row of the problem */
    guint32 row;     /* of its config; NO_ROW if it has none */
    guint32 config;  /* an index into the cover's `configs`, if it has a row */
    double slowdown; /* against the problem's winner, from 1 up; NAN without a row */
    bool solvable;   /* some selected config works for it */
} CoverProblem;

typedef struct {
    const Ranking *ranking;
    CoverGoal goal;
    GArray *configs;  /* of guint32: a row of each */
    GArray *problems; /* of CoverProblem, in mesh order */
    double worst;     /* over the solvable problems; INFINITY if one of them has no config */
    double weighted;  /* the total of the served problems over that with their winners; NAN without
                         weights */
    bool exact;       /* no better choice exists among what was measured */
} Cover;

/* `rows` is a selection in the ranking's order. A config counts only where it has a rank, and was
 * not cut off. */
Cover *cover_new(const Ranking *ranking, const GArray *rows, CoverGoal goal);
void cover_free(Cover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cover, cover_free)

static inline const CoverProblem *cover_problem(const Cover *cover, size_t index)
{
    return &g_array_index(cover->problems, CoverProblem, index);
}

/* Returns the configs (guint32) that meet a goal, which must not be zero. `shares` has each
 * problem's weights_share, or is NULL. With shares, a number of configs minimises the total and not
 * the worst. */
GArray *cover_choose(const CostMatrix *costs, const double *shares, CoverGoal goal, bool *exact);

/* Whether the problem is solvable, but has no config or one that is slower than the goal allows. */
bool cover_misses(const Cover *cover, const CoverProblem *problem);

/* Whether the row shows that its config must not be used on its problem. */
bool cover_row_fails(const Ranking *ranking, size_t row);
/* Whether the row's launch was ended early. It might never have finished, or not with the right
 * answer. */
bool cover_row_is_cut_off(const Ranking *ranking, size_t row);

/* These return a row's problem and its config. Derived parameters and weights are in neither. */
Point *cover_problem_point(const Ranking *ranking, size_t row);
Point *cover_config_point(const Ranking *ranking, size_t row);
/* Returns a key for each row's config. */
uint64_t *cover_config_keys(const Ranking *ranking);

/* Returns the points (Point *) that are worth measuring and that the table lacks: each config of
 * the cover, and each winner among `rows`, on each of the cover's problems. */
GPtrArray *cover_gaps(const Cover *cover, const GArray *rows);
