/* Figures and small charts as text. Each function appends to `out`. */
#pragma once

#include "results/table.h"

#define SEPARATOR " · "
#define NO_VALUE "·"

/* SEPARATOR, unless `out` is empty, and then the text. */
void format_part(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "1 point", "1,024 points"; the number alone if `noun` is NULL. */
void format_count(GString *out, double count, const char *noun);

/* What is missing, or NAN, is NO_VALUE. */
void format_value(GString *out, Value value);
void format_time(GString *out, double ms);
void format_number(GString *out, double number);
void format_clock(GString *out, double seconds);

/* "run 14 "main" · gemm" */
void format_run(GString *out, const Run *run);
/* "10 samples ▁▃█▅▂  min 1.19 ms · p50 1.21 ms · p90 1.23 ms" */
void format_samples(GString *out, const Table *table, size_t row);

/* A bar that is `cells` long, to an eighth of a cell. */
void format_bar(GString *out, double cells);
/* One cell of a chart, `share` (0 to 1) of the full height. */
void format_level(GString *out, double share);
/* A cell a bin, `bins` of them from `low` to `high`. */
void format_histogram(GString *out, const double *samples, size_t count, double low, double high,
                      int bins);
