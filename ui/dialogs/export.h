/* Asks for a format and a file, and writes a listing's rows there. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/results_table.h"

/* `winners` says that there is one row a problem, which the formats for code need. */
void export_ask(App *app, const ResultsTable *results, bool winners);
