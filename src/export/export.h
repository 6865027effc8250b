/* A run's results for programs. */
#pragma once

#include "analysis/rank.h"
#include "report/table_writer.h"

/* Appends more keys to a row's JSON object, which is still open. */
typedef bool ExportExtra(void *context, GString *out, size_t row, GError **error);

/* A line a row for FORMAT_JSONL. FORMAT_JSON wraps them with all that is known of the run.
 * `rows` is a selection, and `extra` may be NULL. */
bool export_json(FILE *out, Format format, const Ranking *ranking, const GArray *rows,
                 ExportExtra *extra, void *context, GError **error);
void export_csv(FILE *out, const Ranking *ranking, const GArray *rows);

/* {"BM": 32, "M": 256} */
void export_append_params(GString *out, const Point *point);
/* {"time_ms_p50": 2.5, ...}: the summaries of the time and of each rate. */
void export_append_stats(GString *out, const Table *table, size_t row);
/* ISO 8601 in UTC, from seconds since 1970. NULL for 0. */
char *export_timestamp(double seconds);
/* How many results a run has; or, if it is unfinished, is known to be due. */
int64_t export_point_count(const Run *run);

/* Of our JSON. It grows when a reader of the older layout would misread the newer. */
enum { JSON_LAYOUT = 1 };
