/* The views of --plot: a run's times in mesh order, along its first varying parameter. */
#pragma once

#include <stdio.h>

#include "results/table.h"

typedef enum { GLANCE_BARS, GLANCE_TABLE, GLANCE_SUMMARY, GLANCE_NONE } Glance;

bool glance_parse(const char *name, Glance *glance, GError **error);
/* `rows` is a selection in mesh order, which this regroups. */
void glance_print(FILE *out, Glance glance, const Table *table, GArray *rows);
