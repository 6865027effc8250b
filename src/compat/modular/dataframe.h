/* Rows whose columns, and the types of those, are known only after the last row, as when pandas
 * joins CSV files. The rows wait in a nameless file, so memory stays flat. */
#pragma once

#include <stdio.h>

#include "base/value.h"

typedef struct DataFrame DataFrame;

/* Its file is made in the folder of the path `beside`. */
DataFrame *dataframe_new(const char *beside, GError **error);
void dataframe_free(DataFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFrame, dataframe_free)

/* Adds a column that stays behind all those which dataframe_put adds, and that holds only text. */
void dataframe_add_last(DataFrame *frame, const char *column);
/* A cell of a CSV file. Columns come in order of first use. */
void dataframe_put(DataFrame *frame, const char *column, const char *cell);
void dataframe_put_value(DataFrame *frame, const char *column, Value value);
void dataframe_end_row(DataFrame *frame);
/* Call it after the last row, and before any of those below. */
bool dataframe_finish(DataFrame *frame, GError **error);

int64_t dataframe_height(const DataFrame *frame);
int dataframe_width(const DataFrame *frame);
const char *dataframe_name(const DataFrame *frame, int column);

void dataframe_rewind(DataFrame *frame);
/* The next row, lent until the next call, or NULL. Cells are missing, int, float or text; a column
 * with a float or a gap has no ints. */
const Value *dataframe_next(DataFrame *frame);

/* As pandas writes it with QUOTE_NONNUMERIC, from the column `first` on. */
void dataframe_write_csv(FILE *out, DataFrame *frame, int first);
