/* Encodes lists for one column of the history, as JSON that SQLite's own functions can read. Unlike
 * the JSON that we export, it loses nothing: infinity is 9e999, and text keeps bytes that are not
 * UTF-8.
 *
 * A function that takes `out` overwrites it, and returns a Value that borrows it, for use as an
 * argument of a statement. */
#pragma once

#include "db/sql.h"
#include "results/record.h"

/* The first three give SQL's NULL for an empty list. */
Value encode_numbers(GString *out, const double *numbers, size_t count);
/* `metrics` holds Metric, and `readings` Reading. */
Value encode_metrics(GString *out, const GArray *metrics);
Value encode_readings(GString *out, const GPtrArray *readings);
Value encode_texts(GString *out, char *const *texts, size_t count);
Value encode_strv(GString *out, GStrv texts);

/* These append to an array. NULL is an empty list, and false means that the text is damaged. */
bool decode_numbers(const char *text, GArray *numbers);
bool decode_metrics(const char *text, GArray *metrics);
bool decode_readings(const char *text, GPtrArray *readings);

/* Reads the next number of a flat array or object, whose keys count as numbers too. If it returns
 * false, `**at` is NUL at the end of the text, and something else if the text is damaged. */
bool decode_next_number(const char **at, double *number);
/* Does the same more quickly, for an array of ids. */
bool decode_next_id(const char **at, guint32 *id);

/* In a `verified` column, NULL means unknown. */
Value encode_verified(Verified verified);
Verified decode_verified(sqlite3_stmt *row, int column);

/* These expand to ", time_ms, position, ..." and to ", ?, ?, ...", for the end of a list in SQL. */
#define SQL_FIELD_NAMES RESULT_FIELDS(SQL_FIELD_NAME)
#define SQL_FIELD_PLACEHOLDERS RESULT_FIELDS(SQL_FIELD_PLACEHOLDER)
#define SQL_FIELD_NAME(name, c_type, type) ", " #name
#define SQL_FIELD_PLACEHOLDER(name, c_type, type) ", ?"

/* A run's bindings and the names of its metrics are stored once, and its results hold their ids. */

/* The ids that a run's writer has given out. */
typedef struct NameIds NameIds;

/* Starts with the ids that the run already has. */
NameIds *name_ids_new(Sql *sql, int64_t run);
void name_ids_free(NameIds *names);

/* These encode a list of ids, and store the bindings or names that are new. */
Value encode_point_ids(NameIds *names, GString *out, const Point *point);
Value encode_metric_ids(NameIds *names, GString *out, const Metric *metrics, int count);

/* Appends to an array of Binding those whose ids are above `after` and up to `last`, in order. */
void bindings_read(Sql *sql, int64_t run, guint32 after, guint32 last, GArray *bindings);
/* Adds the names that `metrics` lacks, interned. Id 1 is at index 0. */
void metric_names_read(Sql *sql, int64_t run, GPtrArray *metrics);
