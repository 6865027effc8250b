/* Finds the runs that hold a result that matches a filter. Each run is tried by an errand. */
#pragma once

#include "ui/app.h"

/* What was found for other terms is forgotten. `terms` may be NULL. */
void run_search_set_terms(GStrv terms);
void run_search_close(void);

/* `runs` is of Run, oldest first. The first starts on the next of them unless it is busy, and says
 * whether it did; `on_finding` is called once that run is tried. */
bool run_search_step(const App *app, const GPtrArray *runs, void (*on_finding)(void));
bool run_search_is_done(const GPtrArray *runs);

/* Whether no run that was tried has the names that the terms use. All are then let through. */
bool run_search_fits_none(void);
bool run_search_rules_out(const Run *run);
