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

/* In a `verified` column, NULL means unknown. */
Value pack_verified(Verified verified);
Verified unpack_verified(sqlite3_stmt *row, int column);

/* These expand to ", time_ms, position, ..." and to ", ?, ?, ...", for the end of a list in SQL. */
#define SQL_FIELD_NAMES RESULT_FIELDS(SQL_FIELD_NAME)
#define SQL_FIELD_PLACEHOLDERS RESULT_FIELDS(SQL_FIELD_PLACEHOLDER)
#define SQL_FIELD_NAME(name, c_type, type) ", " #name
#define SQL_FIELD_PLACEHOLDER(name, c_type, type) ", ?"

/* A run's bindings and the names of its metrics are stored once, and results hold their ids. */

/* The ids that a run's writer has given out. */
typedef struct Names Names;

/* With those that the run has already. */
Names *names_new(Sql *sql, int64_t run);
void names_free(Names *names);

/* As in pack.h. They store the names that are new. */
Value names_pack_point(Names *names, GString *out, const Point *point);
Value names_pack_metrics(Names *names, GString *out, const Metric *metrics, int count);

/* Adds to an array of Binding those with ids above `after` and up to `last`, in order. */
void names_read_bindings(Sql *sql, int64_t run, guint32 after, guint32 last, GArray *bindings);
/* Adds the names that `metrics` lacks, interned. Id 1 is at index 0. */
void names_read_metrics(Sql *sql, int64_t run, GPtrArray *metrics);
