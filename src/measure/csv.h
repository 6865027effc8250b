/* The CSV file that a benchmark writes: `name,met (ms),iters` and any metrics. */
#pragma once

#include <glib.h>

#define REPORT_SAMPLES "samples (ms)"

/* Its rows, the header first, each a GStrv with as many cells as the header. */
GPtrArray *report_parse(const char *text, GError **error);

/* -1 if there is no such column. */
int report_find_column(char **header, const char *name);
/* The column `met (UNIT)`, and how many ms that unit is. */
int report_find_time(char **header, double *scale);

/* What follows the last /input_id: in a row's name, or else all of it. Lent from `name`. */
const char *report_input_id(const char *name);
