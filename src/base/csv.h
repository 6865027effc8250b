/* Reads and writes CSV. Text to be read must have passed through text_decode. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Rows of CSV that begin somewhere in a file. */
typedef struct {
    const char *text;
    int line; /* the number of the first line */
    char separator;
} CsvText;

/* Takes all of `text`, and finds its separator: a comma, a semicolon, a tab or a bar. */
CsvText csv_text(const char *text);
/* Fails if `text` is JSON or XML, and says which. */
bool csv_check_text(const char *text, GError **error);
bool csv_is_json(const char *text);

/* In both of these, `cells` is trimmed, NULL-terminated and valid only during the call. To stop the
 * reading, a CsvRowFunc sets `error` and returns false. */
typedef bool CsvRowFunc(void *context, char **cells, int count, int line, GError **error);
typedef bool CsvRowTest(void *context, char **cells, int count, int line);

/* Finds the first row that passes `test`, within some thousands of lines. What stands before it,
 * such as a title or a program's log, need not be CSV. */
bool csv_find_row(const char *text, CsvRowTest *test, void *context, CsvText *found);
/* Calls `on_row` for each row that is not blank. */
bool csv_each_row(CsvText csv, CsvRowFunc *on_row, void *context, GError **error);
/* Returns the column of that name in any letter case, or -1. */
int csv_find_column(char **header, const char *name);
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
