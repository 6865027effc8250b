/* The menus that choose which columns the table of results shows, and which metric ranks it. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

void columns_choose(App *app, ResultsTable *results);
void columns_choose_metric(App *app, const Ranking *ranking);
