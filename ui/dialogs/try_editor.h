/* Edits the config of a result, cell by cell, and tries it. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

/* Opens the editor on the result under the cursor. */
void try_editor_open(App *app, const ResultsTable *results);
/* If the editor is open, this draws it at the bottom of `area`, takes that part off, and returns
 * true. */
bool try_editor_draw(const App *app, Rect *area);
void try_editor_clear(void);
