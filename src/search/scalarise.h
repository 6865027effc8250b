/* Turns several objectives and the constraints into one cost for each config, so that one model
 * can search for all of them. */
#pragma once

#include "results/costs.h"

/* Gives each of `all` a positive cost, which is INFINITY for a failure. One with no objectives is
 * pending, and gets NAN. Each `turn` aims at another part of the Pareto front. A feasible config
 * with one objective keeps its cost. */
void scalarise(const Costs *all, int count, int turn, double *costs);
