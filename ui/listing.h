/* Results in a grid, as Live and Results show them. */
#pragma once

#include "analysis/select.h"
#include "ui/grid.h"

/* A column's `kind` is the SortBy that orders by it, or this. */
enum { LISTING_BAR = -1 };

/* The titles of two columns. */
#define LISTING_SPREAD "±"
#define LISTING_SLOWDOWN "vs best"

typedef struct {
    const Ranking *ranking; /* lent */
    int64_t run;
    GArray *rows;      /* a selection */
    GString *constant; /* the parameters that have left the table: "N=256 K=256" */
    double worst;      /* the slowdown that gets the longest bar */
    bool in_full; /* set by the owner: every parameter that varies in the run keeps its column */
    GHashTable *hidden; /* the titles of the columns that the user has put away; or NULL */
    GHashTable *marks;  /* the table's rows that the user has marked; or NULL */
    Grid grid;
} Listing;

/* As select_rows, but any filter fits a run that has no results, and so no names, yet. */
GArray *listing_select(const Ranking *ranking, GStrv terms, GError **error);

/* Takes `rows`. A cursor that the user has placed stays on its result. */
void listing_set(Listing *listing, const Ranking *ranking, GArray *rows);
void listing_clear(Listing *listing);

/* The table's row under the cursor, or NO_ROW. */
guint32 listing_current(const Listing *listing);
void listing_draw(Listing *listing, Rect area);

/* These take effect at the next listing_set. `title` is lent for good. */
void listing_toggle_column(Listing *listing, const char *title);
bool listing_hides(const Listing *listing, const char *title);

/* Of the result under the cursor. Marks last until another run is shown. */
void listing_toggle_mark(Listing *listing);
/* Of Point: those of the marked results, or with no marks the one under the cursor. */
GPtrArray *listing_chosen_points(const Listing *listing);

/* "M=256 N=64", of the row's problem. */
void listing_format_problem(GString *out, const Ranking *ranking, size_t row);
/* What the marks before its time mean, and whether it was checked; often nothing. */
void listing_format_notes(GString *out, const Row *row);
/* Whether the result is of a config that is still in its race. */
bool listing_is_racing(const Row *row);
