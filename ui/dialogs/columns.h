/* The menus that say which columns a listing has, and which of them ranks it. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

void columns_choose(App *app, ResultsTable *results);
void columns_choose_metric(App *app, const Ranking *ranking);
