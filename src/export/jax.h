/* The metrics report of the JAX accelerator microbenchmarks has a line of JSON for each result. */
#pragma once

#include <stdio.h>

#include "results/table.h"

/* Writes a line for each successful result in the selection `rows`. */
void jax_write(FILE *out, const Table *table, const GArray *rows);
/* Appends the same lines in one write, so that those of two writers never mix. `place` is either a
 * file that ends in .jsonl, or the folder of metrics_report.jsonl. Returns the file's path. */
char *jax_append(const char *place, const Table *table, const GArray *rows, GError **error);
