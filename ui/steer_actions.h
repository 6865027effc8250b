/* The keys that change the budget and the bounds of the open run's search. */
#pragma once

#include "ui/app.h"

bool steer_action_applies(const App *app);
/* Asks for a new budget. A search that has ended then goes on. */
void steer_action_ask_budget(App *app, const char *key);
/* Makes the filter the search's bounds. With no filter, it removes them. */
void steer_action_set_bounds(App *app, const char *key);
