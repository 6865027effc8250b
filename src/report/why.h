/* What `kbench why` prints. */
#pragma once

#include "report/table_writer.h"
#include "results/table.h"

typedef struct {
    const Table *table;
    size_t points;
    GPtrArray *failures;   /* of FailureGroup */
    GPtrArray *commands;   /* for each group, what reproduces its first row; or NULL */
    GPtrArray *importance; /* of Importance */
} WhyReport;

/* CSV and JSON lines have a row for each group of failures, then one for each value. */
void why_print(FILE *out, Format format, const WhyReport *reasons);
