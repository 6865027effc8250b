/* Pages of evidence: what stands behind a number. */
#pragma once

#include "analysis/compare.h"
#include "ui/app.h"

/* One result: its samples, metrics, trend over runs, commands, compiler log and output. */
void details_show_result(App *app, const Ranking *ranking, size_t row);
/* Both results of a pair, with their samples on one scale. */
void details_show_pair(App *app, const Comparison *comparison, const Pair *pair);
