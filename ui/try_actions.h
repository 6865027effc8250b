/* Tries changed configs in the open run, and shows what came of them. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

/* Is called with the reason if a try is refused, in place of showing it. */
typedef void TryRefusal(App *app, const GError *error);

/* Returns whether the result under the table's cursor can be changed and tried. */
bool try_action_applies(const App *app, const ResultsTable *results);
/* Returns the filter with which `kbench try` changes just this row. */
GStrv try_action_filters(const Ranking *ranking, guint32 row);
/* Returns the command that try_action_start amounts to. */
char *try_action_command(const App *app, GStrv filters, GStrv changes);

/* Tries `changes` to the row that `filters` choose, or its neighbours if `changes` is NULL.
 * `on_refusal` may be NULL. */
void try_action_start(App *app, GStrv filters, GStrv changes, TryRefusal *on_refusal);
/* Tries the neighbours of the result under the cursor. */
void try_action_neighbours(App *app, const ResultsTable *results);
