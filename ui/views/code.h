/* Shows the generated code of a result, or of two side by side, in a pager. */
#pragma once

#include "ui/app.h"

/* `rows` holds one or two rows of the open run. */
void code_show(App *app, const Ranking *ranking, const guint32 *rows, int count);

/* These are the action of the pager's key that steps through the levels, and its condition. */
void code_show_next_level(App *app, const char *key);
bool code_has_levels(const App *app);
