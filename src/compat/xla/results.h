/* OpenXLA's results.json, which holds one result. */
#pragma once

#include <stdio.h>

#include "import/import.h"

typedef struct {
    const char *key;  /* interned: GPU_DEVICE_TIME */
    const char *unit; /* ms, or GB for 2^30 bytes */
    double value;     /* rounded as the file has it */
} XlaMetric;

/* A GArray of XlaMetric: the row's times and sizes, named for hardware of that `category`. */
GArray *xla_metrics(const Table *table, size_t row, const char *category);
/* config_id, hardware_category, ...: the row's parameter of that name in any letter case, or else
 * the environment's variable in capitals, or else what the run itself tells. Never NULL. */
char *xla_field(const Table *table, size_t row, const char *name);

/* `exit_status` is that of the row's benchmark. */
void xla_print(FILE *out, const Table *table, size_t row, int exit_status);

extern const Importer importer_xla;
