/* The rows of `kbench diff`. */
#pragma once

#include "analysis/compare.h"
#include "report/table_writer.h"

/* People get a summary, and the worst news first; programs get mesh order. `best` says that the
 * pairs are each problem's winners. */
void diff_print(FILE *out, Format format, const Comparison *comparison, bool best);
