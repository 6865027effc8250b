/* Pages of evidence: what stands behind a number. */
#pragma once

#include "ui/app.h"
#include "ui/lineup.h"

/* One result: its samples, metrics, trend over runs, commands, compiler log and output. */
void details_show_result(App *app, const Ranking *ranking, size_t row);
/* Each run's result in a row, with their samples on one scale. */
void details_show_pairs(App *app, const Lineup *lineup, size_t row);
