/* Results in a grid, as Live and Results show them. */
#pragma once

#include "analysis/select.h"
#include "ui/grid.h"

/* A column's `kind` is the SortBy that orders by it, or this. */
enum { LISTING_BAR = -1 };

typedef struct {
    const Ranking *ranking; /* lent */
    int64_t run;
    GArray *rows;      /* a selection */
    GString *constant; /* the parameters that have left the table: "N=256 K=256" */
    double worst;      /* the slowdown that gets the longest bar */
    bool in_full; /* set by the owner: every parameter that varies in the run keeps its column */
    Grid grid;
} Listing;

/* Takes `rows`. A cursor that the user has placed stays on its result. */
void listing_set(Listing *listing, const Ranking *ranking, GArray *rows);
void listing_clear(Listing *listing);

/* The table's row under the cursor, or NO_ROW. */
guint32 listing_current(const Listing *listing);
void listing_draw(Listing *listing, Rect area);

/* "M=256 N=64", of the row's problem. */
void listing_format_problem(GString *out, const Ranking *ranking, size_t row);
/* Whether the result is of a config that is still in its race. */
bool listing_is_racing(const Row *row);
