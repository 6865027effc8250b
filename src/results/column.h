/* The description of a column, which the commands, the exports, the filter and kbench-tui share.
 *
 * A Column says what it is called, where it appears, how its value is read from a row, and how that
 * value is shown to people. The columns themselves are listed in three places:
 * analysis/result_columns.c has those of results, report/diff_columns.c those of a diff, and
 * report/runs.c those of the list of runs. table_writer_put_cell prints a cell in any format, and
 * table_widget_fill puts it on the screen. */
#pragma once

#include <math.h>

#include "base/value.h"

/* kbench-tui shows this in place of a missing value. */
#define NO_VALUE "·"

/* Where a column can appear. IN_TEXT is a command's table, plain or in Markdown. */
typedef enum { IN_TEXT, IN_TUI, IN_CSV, IN_JSON, IN_FILTER, COLUMN_USE_COUNT } ColumnUse;

/* In a list of columns, one entry stands for all the parameters, and one for all the metrics. */
typedef enum { COLUMN_BUILTIN, COLUMN_OF_PARAM, COLUMN_OF_METRIC } ColumnKind;

/* What kbench-tui does with a column when the screen is too narrow for all of them. */
typedef enum {
    FIT_PINNED,  /* it always stays */
    FIT_SCROLLS, /* the left and right keys bring it into view */
    FIT_SPARE,   /* it is shown only if there is room */
    FIT_FILL,    /* it is a chart, and takes the room that is left, up to its `width` */
} Fit;

/* Only a terminal shows emphasis, and a command leaves it out under NO_COLOR. */
typedef enum {
    EMPHASIS_PLAIN,
    EMPHASIS_STRONG,
    EMPHASIS_FAINT,
    EMPHASIS_GOOD,
    EMPHASIS_BAD,
    EMPHASIS_ACCENT, /* only in kbench-tui */
} Emphasis;

/* Identifies one cell. Each list of columns says what its `source` is. */
typedef struct {
    const struct Column *column;
    const void *source;
    size_t row;
} CellRef;

/* A cell as people read it. */
typedef struct {
    GString *text;
    bool in_tui; /* the caller sets this; kbench-tui has less room, and uses more than ASCII */
    Emphasis emphasis; /* only kbench-tui emphasises single cells */
    bool spans;        /* the text takes the rest of its row */
} CellText;

typedef struct Column {
    const char *name;      /* in CSV, JSON and filters */
    const char *title;     /* for people; the default is the name */
    const char *tui_title; /* the default is the title */
    /* For each ColumnUse, a number that orders the columns there, or 0 to leave this one out. */
    int places[COLUMN_USE_COUNT];
    ColumnKind kind;
    int index; /* tells apart the columns that share their functions, such as the metrics */

    /* One of these gives the value, by which the column sorts and filters. A missing value is NAN
     * or VALUE_MISSING. Text that a filter reads must be interned or static. If a column has both,
     * only sorting uses `number`, which is faster. */
    double (*number)(const CellRef *at);
    Value (*value)(const CellRef *at);
    /* These are optional, and the value serves without them. `format` is for people. `write`
     * appends JSON, or else the unquoted text of a cell of CSV. */
    void (*format)(const CellRef *at, CellText *cell);
    void (*write)(const CellRef *at, GString *out, bool json);

    bool is_time;       /* it is in ms, so a filter may give a unit */
    bool optional;      /* a table for people may leave it out if no row has a value */
    bool highest_first; /* sorting by it starts with the highest value */
    bool left;          /* its formatted cells are aligned to the left */
    Fit fit;
    int width; /* the least in kbench-tui */
    const char
        *help; /* if it is set, kbench-tui's menu of columns offers this one, and says this */
} Column;

/* Returns a GArray of copies of the columns that appear in `use`, in their order there. Their
 * titles are set for that use: in CSV, JSON and filters the title is the name. */
GArray *columns_for_use(const Column *all, size_t count, ColumnUse use);

static inline Column *column_at(const GArray *columns, guint index)
{
    return &g_array_index(columns, Column, index);
}

/* Whether it is the built-in column of that name. A parameter or a metric may have the name too. */
bool column_is(const Column *column, const char *name);
bool column_equal(const Column *a, const Column *b);

/* Wraps a string that may be NULL, without interning it. */
static inline Value column_text_value(const char *text)
{
    return text ? (Value){.type = VALUE_TEXT, .text = text} : value_missing();
}

static inline Value column_value(const CellRef *at)
{
    if (at->column->value)
        return at->column->value(at);
    double number = at->column->number(at);
    return isnan(number) ? value_missing() : value_float(number);
}

void column_format(const CellRef *at, CellText *cell);
void column_append_json(const CellRef *at, GString *out);
/* Appends a list in JSON, or else the numbers with a space between them. */
void column_write_numbers(GString *out, const double *numbers, size_t count, bool json);

/* Returns the indices of `values` in sorted order. The sort is stable, and missing values go last
 * in either direction. */
GArray *column_sort_values(const Value *values, guint count, bool descending);
