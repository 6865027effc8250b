/* Rows of typed cells, written as they come in any of the formats that every command has.
 *
 *     g_autoptr(Sheet) sheet = sheet_new(stdout, format);
 *     sheet_add_column(sheet, "M");
 *     sheet_put_value(sheet, value_int(256));
 *     sheet_end_row(sheet);
 *     sheet_finish(sheet);
 *
 * Names and cells may hold any bytes: each format keeps them as text. A failed write shows in the
 * stream's error flag. */
#pragma once

#include <stdio.h>

#include "base/value.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_JSONL, FORMAT_MARKDOWN } Format;

/* The argument of --format. NULL means a table. */
bool format_parse(const char *name, Format *format, GError **error);
/* A table or Markdown. */
bool format_is_for_people(Format format);
bool format_is_json(Format format);

/* Only a table on a terminal shows these, and not under NO_COLOR. */
typedef enum { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_BAD } Style;

/* A line of prose beside a sheet for people; in Markdown, a paragraph. */
void format_print_line(FILE *out, Format format, Style style, const char *text);
/* Lines that keep their layout, such as a log: indented, or in Markdown a block of code. */
void format_print_block(FILE *out, Format format, const char *text);

typedef struct Sheet Sheet;

/* `json` is an array of the objects that `jsonl` prints a line each. */
Sheet *sheet_new(FILE *out, Format format);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* All of them before the first cell. A column that holds a number is aligned to the right. */
void sheet_add_column(Sheet *sheet, const char *name);

/* Each of these fills the next cell of the row. */

/* VALUE_MISSING is blank, and JSON leaves its key out. */
void sheet_put_value(Sheet *sheet, Value value);
/* NULL is blank, or null. */
void sheet_put_text(Sheet *sheet, const char *text);
/* With all its digits. NAN is blank, or null. */
void sheet_put_number(Sheet *sheet, double number);
/* A list in JSON; elsewhere there is a space between them. */
void sheet_put_numbers(Sheet *sheet, const double *numbers, size_t count);
/* A number that is already laid out, such as "1.21 ms". It takes `text`, which may be NULL. */
void sheet_take_figure(Sheet *sheet, char *text);
/* A list or a map: JSON gets `json` as it is, and the other formats get `text`. */
void sheet_put_json(Sheet *sheet, const char *json, const char *text);
/* A last cell, which in a table runs on over the remaining columns and widens none. */
void sheet_put_remark(Sheet *sheet, const char *text);

void sheet_style_row(Sheet *sheet, Style style);
/* Cells that were not filled are blank. */
void sheet_end_row(Sheet *sheet);
/* Writes what is left. A table holds some thousands of rows back, to learn their widths. */
void sheet_finish(Sheet *sheet);
