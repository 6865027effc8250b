/* Prints the commands and the output behind a result. */
#pragma once

#include "db/attempts.h"
#include "report/table_writer.h"
#include "results/table.h"

/* Prints them for people, under the name of the row's point. */
void logs_print(FILE *out, Format format, const Table *table, size_t row, const ResultLogs *logs);
/* Appends the keys "build" and "attempts" to an open JSON object. */
void logs_append_json(GString *out, const ResultLogs *logs);
