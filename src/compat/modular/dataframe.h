/* A data frame holds rows whose columns and types are known only after the last row, as when pandas
 * joins CSV files. The rows wait in an unlinked temporary file, so memory use does not grow. */
#pragma once

#include <stdio.h>

#include "base/value.h"

typedef struct DataFrame DataFrame;

/* The temporary file is made in the same folder as the path `beside`. */
DataFrame *dataframe_new(const char *beside, GError **error);
void dataframe_free(DataFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFrame, dataframe_free)

/* Adds a column that stays behind all those which dataframe_put adds, and that holds only text. */
void dataframe_add_last(DataFrame *frame, const char *column);
/* Parses a cell of a CSV file and adds it to the row. Columns come in the order of their first use.
 */
void dataframe_put(DataFrame *frame, const char *column, const char *cell);
void dataframe_put_value(DataFrame *frame, const char *column, Value value);
void dataframe_end_row(DataFrame *frame);
/* Call this after the last row, and before any of the functions below. */
bool dataframe_finish(DataFrame *frame, GError **error);

int64_t dataframe_height(const DataFrame *frame);
int dataframe_width(const DataFrame *frame);
const char *dataframe_name(const DataFrame *frame, int column);

void dataframe_rewind(DataFrame *frame);
/* Returns the next row, which is valid until the next call, or NULL at the end. A cell is missing,
 * an int, a float or a text. As in pandas, a column with a float or a gap has no ints. */
const Value *dataframe_next(DataFrame *frame);

/* Writes the columns from `first` on, as pandas does with QUOTE_NONNUMERIC. */
void dataframe_write_csv(FILE *out, DataFrame *frame, int first);
