/* Gives the full check to the configs that are picked from a stored run, and records it there. */
#pragma once

#include "base/cancel.h"
#include "base/notes.h"
#include "engine/winners.h"

/* Whether the cover picks a kernel's result that has had only the quick check. */
bool full_check_is_needed(const Cover *cover);

/* Checks the run's own winners and what `choice` picks. When one turns out wrong, whichever takes
 * its place is checked too. Whatever prevents a check is a warning among the notes. Returns false
 * if `cancel` has stopped it. */
bool full_check_picks(History *history, const Run *run, const Choice *choice, const Notes *notes,
                      Cancel *cancel);
