/* The rows of Results: what the filter and the user's choices leave of a ranking. */
#pragma once

#include "analysis/select.h"
#include "ui/covering.h"

typedef enum { SHOW_FITTING, SHOW_ALL, SHOW_WINNERS, SHOW_COVER } Show;

typedef struct {
    Show show;
    bool one_problem; /* that of `problem_row` */
    guint32 problem_row;
    SortBy by;
    int column;
    bool descending;
    Covering covering;
} Choices;

typedef struct {
    Choices chosen;
    const Ranking *ranking;
    GArray *rows;     /* until the listing takes them */
    bool winners;     /* or a cover: one row a problem */
    GArray *problems; /* a row of each problem that the filter lets through */
    int problem;      /* the index there of the one that is shown, or -1 */
} Sifting;

/* These two are for a Drafting, whose draft is a Sifting with only `chosen` filled in. */
bool sifting_work_out(void *data, const Ranking *const *rankings, GStrv terms, GError **error);
void sifting_free(void *data);

bool sifting_is_cover(const Sifting *sifting);
