/* Finds how much each problem of a table counts. */
#pragma once

#include "analysis/rank.h"

/* Returns the column of the weights, or -1. A file of results has no flags, so there it is a
 * parameter named `weight` that is no part of the problem but changes only with it. */
int weights_column(const Ranking *ranking);
/* Fails if a weight is not a number from 0 up. */
bool weights_check(const Ranking *ranking, GError **error);

/* Returns what the row's problem adds to the workload's total with its winner: its weight times the
 * winner's time, or its weight alone under another objective. A missing weight is 1. If `column` is
 * -1, every problem counts 1. */
double weights_share(const Ranking *ranking, int column, size_t row);
