/* What several views do in the same way. */
#pragma once

#include "ui/app.h"

/* Asks for a tag, and gives it to the run. */
void action_tag(App *app, int64_t run);
/* Shows the run against the one before it: of the same name, if there is one. */
void action_compare_with_previous(App *app, int64_t run);
void action_compare(App *app, int64_t base, int64_t other);

void action_add_run_word(GStrvBuilder *words, const Watch *watch);
/* Says that there is no run, and how to get one. */
void action_draw_no_run(const App *app, Rect area);
