/* Prints the view that ends `kbench run` and `kbench resume`: the ranking, or the --plot. */
#pragma once

#include "core/options.h"
#include "db/history.h"

bool run_report_print(const Options *options, History *history, int64_t run, GError **error);
