/* Prints `kbench why`: the failures by cause, and how much each parameter matters. */
#pragma once

#include "report/table_writer.h"
#include "results/table.h"

typedef struct {
    const Table *table;
    size_t points;
    GPtrArray *failures;   /* of FailureGroup */
    GPtrArray *commands;   /* for each group, the command that reproduces its first row; or NULL */
    GPtrArray *importance; /* of Importance */
} WhyReport;

/* CSV and JSON lines have a row for each group of failures, then one for each value. */
void why_print(FILE *out, Format format, const WhyReport *report);
