/* Writes a run's results for programs, as CSV or as our own JSON. The columns come from
 * analysis/result_columns.c. */
#pragma once

#include "analysis/rank.h"
#include "report/table_writer.h"

/* Appends more keys to a row's JSON object, which is still open. */
typedef bool ExportExtra(void *context, GString *out, size_t row, GError **error);

/* FORMAT_JSONL has one line for each row. FORMAT_JSON wraps those in all that is known of the run.
 * `rows` is a selection, and `extra` may be NULL. */
bool export_json(FILE *out, Format format, const Ranking *ranking, const GArray *rows,
                 ExportExtra *extra, void *context, GError **error);
void export_csv(FILE *out, const Ranking *ranking, const GArray *rows);

/* The version of our JSON. It grows when a reader of the older layout would misread the newer. */
enum { JSON_LAYOUT = 1 };
