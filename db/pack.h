/* Lists in one column, as JSON that SQLite's own functions read. Unlike the strict JSON of
 * base/json.h it loses nothing: infinity is 9e999, and text keeps bytes that are not UTF-8.
 *
 * Each pack_ function fills `out` afresh and returns it, lent, as an argument for a statement. */
#pragma once

#include "db/sql.h"
#include "results/record.h"

/* These three give NULL for an empty list. */
Value pack_numbers(GString *out, const double *numbers, size_t count);
/* `metrics` holds Metric, and `readings` Reading. */
Value pack_metrics(GString *out, const GArray *metrics);
Value pack_readings(GString *out, const GPtrArray *readings);
Value pack_texts(GString *out, char *const *texts, size_t count);
Value pack_strv(GString *out, GStrv texts);

void pack_append_number(GString *out, double number);

/* These add to an array. NULL is an empty list; false means that the text is damaged. */
bool unpack_numbers(const char *text, GArray *numbers);
bool unpack_metrics(const char *text, GArray *metrics);
bool unpack_readings(const char *text, GPtrArray *readings);

/* The next number of a flat array or object, whose keys count as numbers too. At the end it is
 * false with `**at` NUL, and at anything but a number it is false with `**at` something else. */
bool unpack_next_number(const char **at, double *number);
/* Quicker, for an array of ids. */
bool unpack_next_id(const char **at, guint32 *id);

/* A `verified` column, where NULL is unknown. */
Verified unpack_verified(sqlite3_stmt *row, int column);
