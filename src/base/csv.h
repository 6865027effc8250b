/* Reading and writing CSV. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `cells` is NULL-terminated and lent for the call. Return false, with `error` set, to stop. */
typedef bool CsvRowFunc(void *context, char **cells, int count, int line, GError **error);

/* The separator of decoded `text`: a comma, a semicolon, a tab or a bar. */
char csv_find_separator(const char *text);
/* Calls `on_row` for each row of decoded `text` that is not blank. */
bool csv_each_row(const char *text, char separator, CsvRowFunc *on_row, void *context,
                  GError **error);
/* Every row, the header first, as a GStrv. */
GPtrArray *csv_read_rows(const char *text, GError **error);

/* A cell of text: quoted if it must be, and behind an apostrophe if a spreadsheet would take it
 * for a formula. */
void csv_append_text(GString *out, const char *text);
/* A cell in quotes, whatever it holds, and otherwise unchanged. */
void csv_append_quoted(GString *out, const char *text);
/* Without the apostrophe that csv_append_text puts before a formula. Lent from `cell`. */
const char *csv_unguarded(const char *cell);
