/* Prints the views of --plot, which show a run's times in mesh order, along its first varying
 * parameter. */
#pragma once

#include <stdio.h>

#include "results/table.h"

typedef enum { TEXT_PLOT_BARS, TEXT_PLOT_TABLE, TEXT_PLOT_SUMMARY, TEXT_PLOT_NONE } TextPlot;

bool text_plot_parse(const char *name, TextPlot *plot, GError **error);
/* `rows` is a selection in mesh order, which this regroups. */
void text_plot_print(FILE *out, TextPlot plot, const Table *table, GArray *rows);
