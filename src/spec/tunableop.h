/* Reads the files of PyTorch's TunableOp, which have no header: its results, and its list of the
 * GEMMs that a workload calls. Both --shapes and `import` read them as an ordinary table. */
#pragma once

#include "base/csv.h"

bool tunableop_recognise(const char *text);

/* Returns the text of a table with the columns op, dtype, layout, M, N, K, batch, lda, ldb, ldc,
 * variant, device, solution and time_ms. `table` gets that text, with the lines numbered as in the
 * file. */
char *tunableop_make_table(const char *text, CsvText *table, GError **error);
