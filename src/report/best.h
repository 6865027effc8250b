/* Prints each problem's winner, or a cover, for people and for programs. */
#pragma once

#include "analysis/selector.h"
#include "report/table_writer.h"

/* Prints one row for each problem. FORMAT_JSON is one object, which also lists the configs, and
 * only it needs `selector`. */
void best_print(FILE *out, Format format, const Cover *cover, const Selector *selector);
/* Returns text such as "1.021x". */
char *best_format_slowdown(double slowdown);
/* Returns a line such as "3 configs for 12 problems; worst slowdown 1.021x". */
char *best_summary(const Cover *cover);
