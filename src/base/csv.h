/* Reads and writes CSV. Text to be read must have passed through text_decode. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `cells` is NULL-terminated and valid only during the call. To stop the reading, set `error` and
 * return false. */
typedef bool CsvRowFunc(void *context, char **cells, int count, int line, GError **error);

/* Returns the separator that `text` uses: a comma, a semicolon, a tab or a bar. */
char csv_find_separator(const char *text);
/* Calls `on_row` for each row that is not blank. */
bool csv_each_row(const char *text, char separator, CsvRowFunc *on_row, void *context,
                  GError **error);
/* Returns every row as a GStrv, the header first. */
GPtrArray *csv_read_rows(const char *text, GError **error);

/* Appends a cell, in quotes if it needs them. If a spreadsheet would take it for a formula, an
 * apostrophe goes before it. */
void csv_append_text(GString *out, const char *text);
/* Appends a cell that is always in quotes, and never gets an apostrophe. */
void csv_append_quoted(GString *out, const char *text);
/* Skips the apostrophe that csv_append_text puts before a formula. The result points into
 * `cell`. */
const char *csv_unguarded(const char *cell);
