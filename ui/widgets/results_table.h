/* Results in a grid, as Live and Results show them. */
#pragma once

#include "analysis/select.h"
#include "ui/widgets/table.h"

/* A column's `kind` is the SortBy that orders by it, or this. */
enum { RESULTS_TABLE_BAR = -1 };

/* The titles of two columns. */
#define RESULTS_TABLE_SPREAD "±"
#define RESULTS_TABLE_SLOWDOWN "vs best"

typedef struct {
    const Ranking *ranking; /* lent */
    int64_t run;
    GArray *rows;      /* a selection */
    GString *constant; /* the parameters that have left the table: "N=256 K=256" */
    double worst;      /* the slowdown that gets the longest bar */
    bool in_full; /* set by the owner: every parameter that varies in the run keeps its column */
    GHashTable *hidden; /* the titles of the columns that the user has put away; or NULL */
    GHashTable *marks;  /* the table's rows that the user has marked; or NULL */
    TableWidget grid;
} ResultsTable;

/* As select_rows, but any filter fits a run that has no results, and so no names, yet. */
GArray *results_table_select(const Ranking *ranking, GStrv terms, GError **error);

/* Takes `rows`. A cursor that the user has placed stays on its result. */
void results_table_set(ResultsTable *results, const Ranking *ranking, GArray *rows);
void results_table_clear(ResultsTable *results);

/* The table's row under the cursor, or NO_ROW. */
guint32 results_table_current(const ResultsTable *results);
void results_table_draw(ResultsTable *results, Rect area);

/* These take effect at the next results_table_set. `title` is lent for good. */
void results_table_toggle_column(ResultsTable *results, const char *title);
bool results_table_hides(const ResultsTable *results, const char *title);

/* Of the result under the cursor. Marks last until another run is shown. */
void results_table_toggle_mark(ResultsTable *results);
/* Of Point: those of the marked results, or with no marks the one under the cursor. */
GPtrArray *results_table_chosen_points(const ResultsTable *results);

/* "M=256 N=64", of the row's problem. */
void results_table_format_problem(GString *out, const Ranking *ranking, size_t row);
/* What the marks before its time mean, and whether it was checked; often nothing. */
void results_table_format_notes(GString *out, const Row *row);
/* Whether the result is of a config that is still in its race. */
bool results_table_is_racing(const Row *row);
