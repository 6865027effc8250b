/* Rows whose columns, and the types of those, are known only after the last row, as when pandas
 * joins CSV files. The rows wait in a nameless file, so memory stays flat. */
#pragma once

#include <stdio.h>

#include "base/value.h"

typedef struct Frame Frame;

/* Its file is made in the folder of the path `beside`. */
Frame *frame_new(const char *beside, GError **error);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* Adds a column that stays behind all those which frame_put adds, and that holds only text. */
void frame_add_last(Frame *frame, const char *column);
/* A cell of a CSV file. Columns come in order of first use. */
void frame_put(Frame *frame, const char *column, const char *cell);
void frame_put_value(Frame *frame, const char *column, Value value);
void frame_end_row(Frame *frame);
/* Call it after the last row, and before any of those below. */
bool frame_finish(Frame *frame, GError **error);

int64_t frame_height(const Frame *frame);
int frame_width(const Frame *frame);
const char *frame_name(const Frame *frame, int column);

void frame_rewind(Frame *frame);
/* The next row, lent until the next call, or NULL. Cells are missing, int, float or text; a column
 * with a float or a gap has no ints. */
const Value *frame_next(Frame *frame);

/* As pandas writes it with QUOTE_NONNUMERIC, from the column `first` on. */
void frame_write_csv(FILE *out, Frame *frame, int first);
