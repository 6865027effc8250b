/* The export dialog asks for a format and a file, and writes the rows of a results table there. */
#pragma once

#include "analysis/cover.h"
#include "ui/app.h"
#include "ui/widgets/results_table.h"

/* `goal` says how the rows were picked, one for each problem, and is NULL if they were not. Only
 * picked rows can be exported as configs, and they get the full check first. */
void export_ask(App *app, const ResultsTable *results, const CoverGoal *goal);
