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
    double low, high;          /* its 95% interval; NAN if there are too few samples to test */
    Verdict verdict;
    guint32 pairs;   /* of executions that the ratio rests on; 0 if the runs were measured apart */
    bool is_suspect; /* It is past the threshold, and was not measured well enough to clear it. */
    bool is_infeasible; /* It broke or was fixed, as only one run has a feasible config. */
} Pair;

/* The geometric mean of the pairs' ratios. */
typedef struct {
    double ratio;     /* NAN if no pair has one */
    double low, high; /* as in a Pair */
    Verdict verdict;  /* faster, slower, same or unsure */
} Overall;

#define DEFAULT_THRESHOLD 0.03

/* Any member may be zero. */
typedef struct {
    GStrv filters;
    bool best;        /* compare each problem's winners, whatever their configs */
    double threshold; /* the least change that counts; 0 means the default */
    /* This says that the spec's parameters have changed. Only the base's rows that match the
     * filters then join, without what the other run lacks and with these new values, which may be
     * none. */
    const Point *gained;
} CompareOptions;

typedef struct {
    const char *name;
    char *base, *other; /* For a kind of input, `base` lists the names, and `other` is NULL. */
} Difference;

typedef struct {
    const Ranking *base, *other;
    Objective objective;           /* what the ratios compare */
    int base_column, other_column; /* the objective's column in each table */
    double threshold;
    bool best;     /* Its pairs are each problem's winners. */
    bool in_pairs; /* The two runs were measured together, in pairs. */
    GArray *pairs; /* of Pair, in the base's mesh order; then those that it lacks */
    size_t counts[VERDICT_COUNT];
    size_t shown_slower; /* the slower ones that have an interval; the others are no evidence */
    size_t suspects;
    size_t untried; /* the removed ones that are configs which the new run's search passed over */
    size_t ratios;  /* how many pairs have one */
    Overall overall;
    GPtrArray *differences; /* of Difference: the facts that both runs have, and that differ */
    bool busy_machine;      /* the points scatter as they do on a busy machine */
} Comparison;

Comparison *comparison_new(const Ranking *base, const Ranking *other, const CompareOptions *options,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Returns a row's value of the objective, or NAN. `column` is that table's. */
static inline double comparison_value(const Comparison *comparison, const Table *table, size_t row,
                                      int column)
{
    bool is_missing = comparison->objective.metric && column == OBJECTIVE_TIME;
    return is_missing ? NAN : objective_value(table, row, column);
}

/* Whether the objective is time, or a rate that kbench computes from it. */
bool comparison_follows_time(const Comparison *comparison);
/* Whether the runs are still being measured in pairs, so that "unsure" may yet be settled. */
bool comparison_is_settling(const Comparison *comparison);
/* Whether the overall change is shown to be no more than the threshold. */
bool comparison_is_bounded(const Comparison *comparison);
/* Whether any point is in both runs. */
bool comparison_has_match(const Comparison *comparison);
/* Returns sentences that say why the verdicts may mislead. Often there are none. */
GStrv comparison_warnings(const Comparison *comparison);

/* Returns an array of Difference. A fact that only one run recorded is not known to differ. */
GPtrArray *differences_between(const Run *base, const Run *other);
/* Returns text such as "-O0 -> -O1", with `arrow` in the middle. Commands lose the words that
 * both begin or end with. */
char *difference_describe(const Difference *difference, const char *arrow);

/* Appends a ratio as "+4.1%". */
void comparison_append_percent(GString *out, double ratio);
/* Returns text such as "B is 1.04x faster overall (-4.9% to -3.1%), 9 faster, 38 same", with
 * `name` for B and `separator` between the parts. It begins with "Regression", "Mixed" or
 * "Undecided" where the overall change alone would not tell the gate's answer. */
char *comparison_summary(const Comparison *comparison, const char *name, const char *separator);
