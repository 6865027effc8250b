/* The export dialog asks for a format and a file, and writes the rows of a results table there. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

/* `winners` says that there is one row for each problem. Only then can configs be exported. */
void export_ask(App *app, const ResultsTable *results, bool winners);
