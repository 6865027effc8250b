/* Gives the full check, in the background, to the configs that the Results view picks. */
#pragma once

#include "core/best.h"
#include "ui/app.h"

/* Takes the picks after their checks, and `notes`, which says what the checks found or is empty. */
typedef void PicksReady(App *app, Best *best, const char *notes);

/* Whether the run is in the history, and one of `rows` has had only the quick check. NULL
 * stands for all rows. */
bool checked_picks_are_needed(const Ranking *ranking, const GArray *rows);

/* Returns false, with a message on the status line, while a check is under way. */
bool checked_picks_can_start(App *app);
/* Picks from the open run by the app's filter, split and metric. `format`, which the picks
 * are for, and `ready` may be NULL. */
void checked_picks_start(App *app, CoverGoal goal, const OutputFormat *format, PicksReady *ready);
