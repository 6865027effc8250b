/* What a bisection found, and how `kbench bisect` prints it. */
#pragma once

#include "base/git.h"
#include "report/table_writer.h"

/* One comparison of a commit with an older one. */
typedef struct {
    Commit *commit, *base;
    const char *verdict;
    char *reason;            /* why it was skipped; or NULL */
    double ratio, low, high; /* of the overall change; NAN if there is none */
    size_t points;           /* how many show the change, if the whole does not */
    int64_t runs[2];         /* that hold the pairs */
} BisectStep;

typedef struct {
    bool finds_faster;
    GArray *steps;      /* of BisectStep. The first compares the two ends. */
    guint answer;       /* the step that compares the commit found with the last one before it */
    bool is_confirmed;  /* That step shows the change. */
    GPtrArray *skipped; /* of Commit: those between the two of that step */
} Bisection;

Bisection *bisection_new(bool finds_faster);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

static inline const BisectStep *bisection_answer(const Bisection *bisection)
{
    return &g_array_index(bisection->steps, BisectStep, bisection->answer);
}

static inline bool bisection_is_certain(const Bisection *bisection)
{
    return bisection->is_confirmed && !bisection->skipped->len;
}

static inline const char *bisection_direction(const Bisection *bisection)
{
    return bisection->finds_faster ? "faster" : "slower";
}

/* Returns text such as "a1b2c3d against 9f8e7d6: slower, +10% (+8.1% to +12%)". */
char *bisect_describe_step(const BisectStep *step);
/* Returns the answer in a few lines, of which the first can stand alone. */
GStrv bisect_describe(const Bisection *bisection);
/* The format must not be CSV. */
void bisect_print(FILE *out, Format format, const Bisection *bisection);
