/* Parses the CSV file that a benchmark writes: `name,met (ms),iters` and any metrics. */
#pragma once

#include <glib.h>

#define MEASURE_CSV_SAMPLES "samples (ms)"

/* Returns its rows, the header first. Each is a GStrv with as many cells as the header. */
GPtrArray *measure_csv_parse(const char *text, GError **error);

/* Returns what follows the last /input_id: in a row's name, or else all of it. The result points
 * into `name`. */
const char *measure_csv_input_id(const char *name);
