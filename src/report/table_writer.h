/* Rows of typed cells, written as they come in any of the formats that every command has.
 *
 *     g_autoptr(TableWriter) sheet = table_writer_new(stdout, format);
 *     table_writer_add_column(sheet, "M");
 *     table_writer_put_value(sheet, value_int(256));
 *     table_writer_end_row(sheet);
 *     table_writer_finish(sheet);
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
typedef enum {
    EMPHASIS_PLAIN,
    EMPHASIS_STRONG,
    EMPHASIS_FAINT,
    EMPHASIS_GOOD,
    EMPHASIS_BAD
} Emphasis;

/* A line of prose beside a sheet for people; in Markdown, a paragraph. */
void format_print_line(FILE *out, Format format, Emphasis style, const char *text);
/* Lines that keep their layout, such as a log: indented, or in Markdown a block of code. */
void format_print_block(FILE *out, Format format, const char *text);

typedef struct TableWriter TableWriter;

/* `json` is an array of the objects that `jsonl` prints a line each. */
TableWriter *table_writer_new(FILE *out, Format format);
void table_writer_free(TableWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableWriter, table_writer_free)

/* All of them before the first cell. A column that holds a number is aligned to the right. */
void table_writer_add_column(TableWriter *writer, const char *name);

/* Each of these fills the next cell of the row. */

/* VALUE_MISSING is blank, and JSON leaves its key out. */
void table_writer_put_value(TableWriter *writer, Value value);
/* NULL is blank, or null. */
void table_writer_put_text(TableWriter *writer, const char *text);
/* With all its digits. NAN is blank, or null. */
void table_writer_put_number(TableWriter *writer, double number);
/* A list in JSON; elsewhere there is a space between them. */
void table_writer_put_numbers(TableWriter *writer, const double *numbers, size_t count);
/* A number that is already laid out, such as "1.21 ms". It takes `text`, which may be NULL. */
void table_writer_take_figure(TableWriter *writer, char *text);
/* A list or a map: JSON gets `json` as it is, and the other formats get `text`. */
void table_writer_put_json(TableWriter *writer, const char *json, const char *text);
/* A last cell, which in a table runs on over the remaining columns and widens none. */
void table_writer_put_remark(TableWriter *writer, const char *text);

void table_writer_style_row(TableWriter *writer, Emphasis style);
/* Cells that were not filled are blank. */
void table_writer_end_row(TableWriter *writer);
/* Writes what is left. A table holds some thousands of rows back, to learn their widths. */
void table_writer_finish(TableWriter *writer);
