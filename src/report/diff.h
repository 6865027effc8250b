/* Prints `kbench diff`: its heading, and its rows in order. The columns are in diff_columns.c. */
#pragma once

#include "analysis/compare.h"
#include "report/table_writer.h"

/* People get a summary and then the worst changes first, and programs get mesh order. `best` says
 * that the pairs are each problem's winners. */
void diff_print(FILE *out, Format format, const Comparison *comparison, bool best);
