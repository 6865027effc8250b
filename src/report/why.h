/* Prints `kbench why`: how much each parameter matters, and the failures by cause. */
#pragma once

#include "analysis/standings.h"
#include "report/table_writer.h"

typedef struct {
    const Table *table;
    size_t points;
    const Standings *standings;
    GPtrArray *importance; /* of Importance */
    GArray *interactions;  /* of Interaction */
    GPtrArray *failures;   /* of FailureGroup */
    GPtrArray *commands;   /* for each group, the command that reproduces its first row; or NULL */
} WhyReport;

/* CSV and JSON lines have a row for each group of failures, then one for each value. They
 * lack the interactions. */
void why_print(FILE *out, Format format, const WhyReport *report);
