/* Joins two runs by their parameters, and says which points changed. */
#pragma once

#include "analysis/rank.h"

typedef enum {
    VERDICT_FASTER,
    VERDICT_SLOWER,
    VERDICT_SAME,
    VERDICT_UNSURE,
    VERDICT_BROKE,
    VERDICT_FIXED,
    VERDICT_ADDED,
    VERDICT_REMOVED,
    VERDICT_COUNT,
} Verdict;

const char *verdict_name(Verdict verdict);

typedef struct {
    guint32 base_row, new_row; /* NO_ROW if that run lacks the point */
    double ratio;              /* how many times worse the new row is; NAN unless both are ok */
    double low, high; /* its confidence interval; NAN if there are too few samples to test */
    Verdict verdict;
} Pair;

#define DEFAULT_THRESHOLD 0.03

/* Any member may be zero. */
typedef struct {
    GStrv filters;
    bool best;        /* compare each problem's winners, whatever their configs */
    double threshold; /* the least change that counts; 0 means the default */
} CompareOptions;

typedef struct {
    const char *name;
    char *base, *other; /* For a kind of input, `base` lists the names, and `other` is NULL. */
} Difference;

typedef struct {
    const Ranking *base, *other;
    Objective objective;           /* what the ratios compare, which is always time */
    int base_column, other_column; /* the objective's column in each table */
    GArray *pairs;                 /* of Pair, in the base's mesh order; then those that it lacks */
    size_t counts[VERDICT_COUNT];
    double mean_ratio;      /* geometric, over the pairs that have a ratio; or NAN */
    GPtrArray *differences; /* of Difference: the facts that both runs have, and that differ */
    bool busy_machine;      /* the points scatter as they do on a busy machine */
} Comparison;

Comparison *comparison_new(const Ranking *base, const Ranking *other, const CompareOptions *options,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Whether any point is in both runs. */
bool comparison_has_match(const Comparison *comparison);
/* Returns sentences that say why the verdicts may mislead. Often there are none. */
GStrv comparison_warnings(const Comparison *comparison);

/* Returns text such as "-O0 -> -O1", with `arrow` in the middle. Commands lose the words that
 * both begin or end with. */
char *difference_describe(const Difference *difference, const char *arrow);

/* Returns text such as "B is 1.04x faster overall, 9 faster, 2 slower, 38 same", with
 * `separator` between the parts. */
char *comparison_summary(const Comparison *comparison, const char *separator);
