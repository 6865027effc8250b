/* The metrics report of the JAX accelerator microbenchmarks. */
#pragma once

#include "results/table.h"

#define JAX_FORMAT "jax-metrics"

/* A line for each ok result among `rows`, a selection. */
GString *jax_report(const Table *table, const GArray *rows);
/* Appends those lines in one write, so that two writers never mix theirs. `place` is a file that
 * ends in .jsonl, or else the folder of metrics_report.jsonl. Returns the file's path. */
char *jax_append(const char *place, const Table *table, const GArray *rows, GError **error);
