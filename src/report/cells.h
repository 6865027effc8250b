/* Formats figures and small charts as text for people. Each function appends to `out`. */
#pragma once

#include "results/column.h"
#include "results/table.h"

#define SEPARATOR " · "

/* Appends SEPARATOR, unless `out` is empty, and then the text. */
void format_part(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends "1 point" or "1,024 points", or the number alone if `noun` is NULL. */
void format_count(GString *out, double count, const char *noun);

/* The first three append NO_VALUE for a missing value or NAN. */
void format_value(GString *out, Value value);
void format_time(GString *out, double ms);
void format_number(GString *out, double number);
/* Appends a slowdown in at most five cells: "+4%" or "2.3×". */
void format_excess(GString *out, double slowdown);
void format_clock(GString *out, double seconds);

/* Appends: run 14 "main" · gemm */
void format_run(GString *out, const Run *run);
/* Appends: 10 samples ▁▃█▅▂  min 1.19 ms · p50 1.21 ms · p90 1.23 ms */
void format_samples(GString *out, const Table *table, size_t row);

/* Appends a bar that is `cells` long, to the nearest eighth of a cell. */
void format_bar(GString *out, double cells);
/* Appends one cell of a chart, filled to `share` (0 to 1) of its height. */
void format_level(GString *out, double share);
/* Appends a histogram from `low` to `high`, with one cell for each bin. */
void format_histogram(GString *out, const double *samples, size_t count, double low, double high,
                      int bins);
