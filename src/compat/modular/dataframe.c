#include "compat/modular/dataframe.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/number.h"

typedef struct {
    char *name;
    int place; /* its index in the finished frame */
    bool is_last, has_float;
    int64_t filled;   /* the number of rows that have a value here */
    int64_t last_row; /* the last of them, counted from 1 */
} FrameColumn;

/* In the file, each row is its size followed by its cells. Each cell is this struct, followed by
 * its text and a NUL if it has one. */
typedef struct {
    size_t column;
    Value value;
} Cell;

struct DataFrame {
    FILE *file;
    char *beside;
    GArray *columns;  /* FrameColumn */
    GPtrArray *names; /* the columns' names, by place; the columns own them */
    GString *row, *scratch;
    Value *values;
    int64_t height;
};

DataFrame *dataframe_new(const char *beside, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(beside);
    g_autofree char *path = g_build_filename(folder, ".rows-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_work(error, "%s: cannot write: %s", beside, g_strerror(errno));
        return NULL;
    }
    unlink(path);
    DataFrame *frame = g_new(DataFrame, 1);
    *frame = (DataFrame){fdopen(fd, "w+"),
                         g_strdup(beside),
                         g_array_new(false, false, sizeof(FrameColumn)),
                         g_ptr_array_new(),
                         g_string_new(""),
                         g_string_new(""),
                         NULL,
                         0};
    return frame;
}

static FrameColumn *column_at(const DataFrame *frame, size_t index)
{
    return &g_array_index(frame->columns, FrameColumn, index);
}

void dataframe_free(DataFrame *frame)
{
    if (!frame)
        return;
    fclose(frame->file);
    for (guint i = 0; i < frame->columns->len; i++)
        g_free(column_at(frame, i)->name);
    g_array_unref(frame->columns);
    g_ptr_array_unref(frame->names);
    g_string_free(frame->row, true);
    g_string_free(frame->scratch, true);
    g_free(frame->values);
    g_free(frame->beside);
    g_free(frame);
}

static guint find_column(DataFrame *frame, const char *name)
{
    for (guint i = 0; i < frame->columns->len; i++) {
        if (g_str_equal(column_at(frame, i)->name, name))
            return i;
    }
    g_array_append_vals(frame->columns, &(FrameColumn){.name = g_strdup(name)}, 1);
    return frame->columns->len - 1;
}

void dataframe_add_last(DataFrame *frame, const char *column)
{
    guint index = find_column(frame, column);
    column_at(frame, index)->is_last = true;
}

static Value read_cell(const char *cell)
{
    if (!*cell || g_str_equal(cell, "N/A"))
        return value_missing();
    double number;
    if (!number_parse(cell, &number))
        return (Value){.type = VALUE_TEXT, .text = cell};
    if (isnan(number))
        return value_missing();
    bool is_whole = !strpbrk(cell, ".eE") && fabs(number) < 0x1p63;
    return is_whole ? value_int(g_ascii_strtoll(cell, NULL, 10)) : value_float(number);
}

static void put_cell(DataFrame *frame, guint index, Value value)
{
    FrameColumn *column = column_at(frame, index);
    if (value.type == VALUE_MISSING)
        return;
    column->has_float |= value.type == VALUE_FLOAT;
    column->filled += column->last_row <= frame->height;
    column->last_row = frame->height + 1;
    Cell cell = {index, value};
    g_string_append_len(frame->row, (const char *)&cell, sizeof cell);
    if (value.type == VALUE_TEXT)
        g_string_append_len(frame->row, value.text, (gssize)strlen(value.text) + 1);
}

void dataframe_put(DataFrame *frame, const char *column, const char *cell)
{
    guint index = find_column(frame, column);
    Value text = {.type = VALUE_TEXT, .text = cell};
    put_cell(frame, index, column_at(frame, index)->is_last ? text : read_cell(cell));
}

void dataframe_put_value(DataFrame *frame, const char *column, Value value)
{
    put_cell(frame, find_column(frame, column), value);
}

void dataframe_end_row(DataFrame *frame)
{
    fwrite(&frame->row->len, sizeof frame->row->len, 1, frame->file);
    fwrite(frame->row->str, 1, frame->row->len, frame->file);
    g_string_truncate(frame->row, 0);
    frame->height++;
}

static void place_columns(DataFrame *frame, bool last)
{
    for (guint i = 0; i < frame->columns->len; i++) {
        FrameColumn *column = column_at(frame, i);
        if (column->is_last == last) {
            column->place = dataframe_width(frame);
            g_ptr_array_add(frame->names, column->name);
        }
    }
}

bool dataframe_finish(DataFrame *frame, GError **error)
{
    place_columns(frame, false);
    place_columns(frame, true);
    frame->values = g_new(Value, frame->names->len);
    return (fflush(frame->file) == 0 && !ferror(frame->file)) ||
           fail_work(error, "%s: cannot write: %s", frame->beside, g_strerror(errno));
}

int64_t dataframe_height(const DataFrame *frame)
{
    return frame->height;
}

int dataframe_width(const DataFrame *frame)
{
    return (int)frame->names->len;
}

const char *dataframe_name(const DataFrame *frame, int column)
{
    return frame->names->pdata[column];
}

void dataframe_rewind(DataFrame *frame)
{
    fseek(frame->file, 0, SEEK_SET);
}

/* Reads one cell into the frame's values, and returns where the next cell begins. */
static const char *take_cell(DataFrame *frame, const char *at)
{
    Cell cell;
    memcpy(&cell, at, sizeof cell);
    at += sizeof cell;
    const FrameColumn *column = column_at(frame, cell.column);
    if (cell.value.type == VALUE_TEXT) {
        cell.value.text = at;
        at += strlen(at) + 1;
    } else if (column->has_float || column->filled < frame->height) {
        cell.value = value_float(value_as_double(cell.value));
    }
    frame->values[column->place] = cell.value;
    return at;
}

const Value *dataframe_next(DataFrame *frame)
{
    gsize size;
    if (fread(&size, sizeof size, 1, frame->file) != 1 ||
        fread(g_string_set_size(frame->row, size)->str, 1, size, frame->file) != size)
        return NULL;
    for (int i = 0; i < dataframe_width(frame); i++)
        frame->values[i] = value_missing();
    for (const char *at = frame->row->str; at < frame->row->str + size;)
        at = take_cell(frame, at);
    return frame->values;
}

/* Writes the header if `row` is NULL. */
static void write_line(FILE *out, DataFrame *frame, const Value *row, int first)
{
    GString *line = g_string_truncate(frame->scratch, 0);
    for (int i = first; i < dataframe_width(frame); i++) {
        if (!row)
            csv_append_quoted(line, dataframe_name(frame, i));
        else if (value_is_number(row[i]))
            value_append(line, row[i]);
        else
            csv_append_quoted(line, row[i].type == VALUE_TEXT ? row[i].text : "");
        g_string_append_c(line, i + 1 < dataframe_width(frame) ? ',' : '\n');
    }
    fwrite(line->str, 1, line->len, out);
}

void dataframe_write_csv(FILE *out, DataFrame *frame, int first)
{
    write_line(out, frame, NULL, first);
    dataframe_rewind(frame);
    for (const Value *row; (row = dataframe_next(frame));)
        write_line(out, frame, row, first);
}
