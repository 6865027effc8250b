/* The table of results that the Live and Results views show. Its columns come from
 * analysis/result_columns.c, and it adds the bars, the marks and the hiding of columns. */
#pragma once

#include "analysis/select.h"
#include "ui/widgets/table.h"

typedef struct {
    const Ranking *ranking; /* borrowed */
    int64_t run;
    GArray *rows;      /* a selection */
    GString *constant; /* the parameters that have one value, and so no column: "N=256 K=256" */
    double worst;      /* the slowdown that gets the longest bar */
    bool in_full; /* if the owner sets this, every parameter that varies in the run has a column */
    GHashTable *hidden; /* the titles of the columns that the user has hidden; or NULL */
    GHashTable *marks;  /* the rows that the user has marked; or NULL */
    guint32 awaited;    /* one more than the row that gets the cursor once it is there; or 0 */
    TableWidget widget;
} ResultsTable;

/* Works as select_rows does, but accepts any filter for a run that has no results yet, and so has
 * no names to check it against. */
GArray *results_table_select(const Ranking *ranking, GStrv terms, GError **error);

/* Takes ownership of `rows`. A cursor that the user has placed stays on its result. */
void results_table_set(ResultsTable *results, const Ranking *ranking, GArray *rows);
void results_table_clear(ResultsTable *results);

/* Returns the row of the run's table that is under the cursor, or NO_ROW. */
guint32 results_table_current(const ResultsTable *results);
/* Returns about the width that the columns need. It does not change as the rows scroll. */
int results_table_width(const ResultsTable *results);
void results_table_draw(ResultsTable *results, Rect area);

/* A change takes effect at the next results_table_set. `title` must be interned or static. */
void results_table_toggle_column(ResultsTable *results, const char *title);
bool results_table_hides(const ResultsTable *results, const char *title);

/* Marks or unmarks the result under the cursor. Marks last until another run is shown. */
void results_table_toggle_mark(ResultsTable *results);
/* Returns a selection of the marked results or, if there are none, of the one under the cursor. */
GArray *results_table_chosen_rows(const ResultsTable *results);
/* Returns the Points of the marked results or, if there are none, the one under the cursor. */
GPtrArray *results_table_chosen_points(const ResultsTable *results);

/* Appends the row's problem: "M=256 N=64". */
void results_table_format_problem(GString *out, const Ranking *ranking, size_t row);
/* Returns the terms of a filter that selects the row's problem. */
GStrv results_table_problem_terms(const Ranking *ranking, size_t row);
/* Appends what the marks before the row's time mean, and whether it was checked. It often appends
 * nothing. */
void results_table_format_notes(GString *out, const Row *row);
