/* Pages of evidence: what stands behind a number. */
#pragma once

#include "analysis/multi_compare.h"
#include "ui/app.h"

/* One result: its samples, metrics, trend over runs, commands, compiler log and output. */
void result_detail_show_result(App *app, const Ranking *ranking, size_t row);
/* Each run's result in a row, with their samples on one scale. */
void result_detail_show_pairs(App *app, const MultiCompare *multi, size_t row);
