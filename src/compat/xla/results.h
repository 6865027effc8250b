/* Reads and writes OpenXLA's results.json, which holds one result. */
#pragma once

#include <stdio.h>

#include "db/history.h"
#include "results/table.h"

struct json_object;

typedef struct {
    const char *key;  /* interned, such as GPU_DEVICE_TIME */
    const char *unit; /* ms, or GB for 2^30 bytes */
    double value;     /* rounded as it is in the file */
} XlaMetric;

/* Returns a row's times and sizes as a GArray of XlaMetric, under the names that OpenXLA uses for
 * hardware of that `category`. */
GArray *xla_metrics(const Table *table, size_t row, const char *category);
/* Looks up a field such as config_id or hardware_category. The row's parameter of that name, in any
 * letter case, comes first, then the environment variable in capitals, and then what the run itself
 * recorded. The result is never NULL. */
char *xla_field(const Table *table, size_t row, const char *name);

/* The selection `rows` must hold exactly one row. `history` gives a failure's exit status. */
bool xla_results_write(FILE *out, History *history, const Table *table, const GArray *rows,
                       GError **error);

typedef void XlaPutResult(Table *table, Result result, const TableCell *cells, int count);

bool xla_results_recognise(struct json_object *json);
/* Hands the file's result to `put`, which adds it to `table`. */
bool xla_results_read(struct json_object *json, Table *table, XlaPutResult *put, GError **error);
