/* Prints the view that ends `kbench run` and `kbench resume`: the ranking, or the --plot. */
#pragma once

#include "db/history.h"
#include "plan/run_config.h"

bool run_report_print(const RunConfig *config, History *history, int64_t run, GError **error);
