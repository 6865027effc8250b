/* Applies the history's filter (core/run_filter.h) for the History view without blocking it. A
 * background task tests one run at a time, and its answer is kept until that run changes. */
#pragma once

#include "ui/app.h"

/* Forgets the answers if the terms differ from the last ones. `terms` may be NULL. */
void run_search_set_terms(GStrv terms);
void run_search_close(void);

/* Starts to test the next run, unless a test is under way, and tells whether it started one. `runs`
 * holds Run, oldest first. `on_answer` is called when the test has ended. */
bool run_search_step(const App *app, const GPtrArray *runs, void (*on_answer)(void));
bool run_search_is_done(const GPtrArray *runs);

/* Tells whether the terms fit none of the runs tested so far. No run is ruled out then. */
bool run_search_fits_none(void);
bool run_search_rules_out(const Run *run);
