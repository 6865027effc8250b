/* The detail pages, which show the evidence behind a number. */
#pragma once

#include "analysis/multi_compare.h"
#include "ui/app.h"

/* Shows one result: its samples, metrics, trend over runs, commands, compiler log and output. */
void result_detail_show_result(App *app, const Ranking *ranking, size_t row);
/* Shows each run's result for one row of a comparison, with all samples on one scale. */
void result_detail_show_pairs(App *app, const MultiCompare *multi, size_t row);
/* Draws the part of a result's details that needs no reading of the history. */
void result_detail_draw(const Ranking *ranking, size_t row, Rect area);
