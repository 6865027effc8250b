/* The list of runs, as `kbench runs` prints it and as the History view shows it. */
#pragma once

#include "report/table_writer.h"
#include "results/run.h"

/* `runs` is an array of Run. */
void runs_print(FILE *out, Format format, const GPtrArray *runs);

/* Returns a GArray of Column. The source of a cell is a Run. Its row is 0, except that a filter
 * sees a run as one row for each of its tags. */
GArray *runs_columns(ColumnUse use);
/* Compares two runs by a column, as strcmp does. A run that lacks the value comes first. */
int runs_compare(const Column *column, const Run *a, const Run *b);

/* Returns how many results a run has or, if it is unfinished, is known to be due. */
int64_t run_point_count(const Run *run);
/* Returns ISO 8601 in UTC for seconds since 1970, or NULL for 0. */
char *run_timestamp(double seconds);
