#pragma once

#include "ui/app.h"

/* Shows all results of the problem of `known_row`, with the cursor on `row` once that has been read
 * from the history. */
void results_view_go_to(App *app, guint32 known_row, guint32 row);
/* Returns the row under the cursor, or NO_ROW. The view must be ready. */
guint32 results_view_current_row(void);
