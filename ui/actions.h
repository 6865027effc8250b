/* What several views do in the same way. */
#pragma once

#include "ui/app.h"

/* For key tables: whether the open run is one of the history, and not a file. */
bool action_run_is_recorded(const App *app);
/* Asks for a tag, and gives it to the run. */
void action_tag(App *app, int64_t run);
/* Shows the run against the one before it: of the same name, if there is one. */
void action_compare_with_previous(App *app, int64_t run);
void action_compare(App *app, const int64_t *runs, int count);

void action_add_run_word(GStrvBuilder *words, const Watch *watch);
/* --problem and --tune, where the user chose them; and with those, --metric. */
void action_add_split_words(GStrvBuilder *words, const App *app);
void action_add_ranking_words(GStrvBuilder *words, const App *app);
/* Says that there is no run, and how to get one. */
void action_draw_no_run(const App *app, Rect area);
