/* Writes rows of typed cells, as they come, in any of the formats that every command has.
 *
 *     g_autoptr(TableWriter) writer = table_writer_new(stdout, format);
 *     table_writer_add_column(writer, "M");
 *     table_writer_put_value(writer, value_int(256));
 *     table_writer_end_row(writer);
 *     table_writer_finish(writer);
 *
 * Names and cells may hold any bytes, and each format escapes them so that they stay text. A failed
 * write shows in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "results/column.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_JSONL, FORMAT_MARKDOWN } Format;

/* Parses the argument of --format. NULL means a table. */
bool format_parse(const char *name, Format *format, GError **error);
/* Whether it is a table or Markdown. */
bool format_is_for_people(Format format);
bool format_is_json(Format format);
ColumnUse format_column_use(Format format);

/* Prints a line of prose for people. In Markdown it is a paragraph. */
void format_print_line(FILE *out, Format format, Emphasis style, const char *text);
/* Prints lines that must keep their layout, such as a log. They are indented, which in Markdown
 * makes a block of code. */
void format_print_block(FILE *out, Format format, const char *text);

typedef struct TableWriter TableWriter;

/* FORMAT_JSON is an array of the objects that FORMAT_JSONL prints one to a line. */
TableWriter *table_writer_new(FILE *out, Format format);
void table_writer_free(TableWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableWriter, table_writer_free)

/* Add every column before the first cell. A column that holds a number is aligned to the right. */
void table_writer_add_column(TableWriter *writer, const char *name);
/* Adds the titles of a GArray of Column. */
void table_writer_add_columns(TableWriter *writer, const GArray *columns);

/* Fills a cell for each of `columns`. For people, it stops after a cell that spans the row. */
void table_writer_put_cells(TableWriter *writer, const GArray *columns, const void *source,
                            size_t row);

/* Each of the following fills the next cell of the row. */

/* Returns false if the cell spans the rest of its row. */
bool table_writer_put_cell(TableWriter *writer, const CellRef *at);
/* VALUE_MISSING is blank, and JSON leaves its key out. */
void table_writer_put_value(TableWriter *writer, Value value);
/* NULL is blank, or null in JSON. */
void table_writer_put_text(TableWriter *writer, const char *text);
/* Writes all the digits. NAN is blank, or null in JSON. */
void table_writer_put_number(TableWriter *writer, double number);
/* JSON gets a list, and the other formats put a space between the numbers. */
void table_writer_put_numbers(TableWriter *writer, const double *numbers, size_t count);
/* Writes a number that is already formatted, such as "1.21 ms". It frees `text`, which may be NULL.
 */
void table_writer_take_figure(TableWriter *writer, char *text);
/* Writes a row's last cell. In a table it spans the remaining columns, and widens none of them. */
void table_writer_put_remark(TableWriter *writer, const char *text);

void table_writer_style_row(TableWriter *writer, Emphasis style);
/* Cells that were not filled are blank. */
void table_writer_end_row(TableWriter *writer);
/* Writes the remaining rows. A table holds back some thousands of them, to learn their widths. */
void table_writer_finish(TableWriter *writer);
