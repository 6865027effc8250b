/* The table widget, which every view uses. It stores no rows, but asks its owner for the cells that
 * are on the screen, so a million rows cost no more than twenty. */
#pragma once

#include "results/column.h"
#include "ui/draw.h"
#include "ui/widgets/scroll.h"

typedef struct {
    const char *title; /* borrowed */
    Fit fit;
    int kind, index; /* set by the owner, to identify the column */
    int width;       /* the minimum, which grows to hold the cells */
    int widest;      /* the maximum width; 0 for the default */
    bool left;       /* aligned to the left */
    int sorted;      /* 1 if the rows ascend by this column, -1 if they descend */
    Column model;    /* set by table_column_for */
} TableColumn;

typedef struct {
    GString *text;
    Style style;
    bool spans; /* the cell takes the rest of its row */
    int width;  /* the column's width, supplied for FIT_FILL */
} Cell;

typedef void CellFunc(const void *owner, size_t row, const TableColumn *column, Cell *cell);

/* Lays out a column of the model that the commands share. */
TableColumn table_column_for(const Column *model);
Style style_for_emphasis(Emphasis emphasis);
/* Fills a cell of a column that came from table_column_for. */
void table_widget_fill(Cell *cell, const TableColumn *column, const void *open_spec, size_t row);

/* A click on a column's title presses this key. */
#define TABLE_TITLE_KEY "title"

/* A zeroed TableWidget is an empty table. */
typedef struct {
    Scroll scroll;
    GArray *columns;
    int skipped;    /* the number of columns scrolled off to the left */
    bool continues; /* more columns lie off to the right */
    bool inactive;  /* another pane has the keyboard */
    int title_rows; /* the height of the titles in the last frame */
    guint clicked;  /* the column whose title was last clicked */
} TableWidget;

/* Removes all columns, and sets the number of rows. The cursor stays where it is. */
void table_widget_reset(TableWidget *table, size_t rows);
void table_widget_add(TableWidget *table, TableColumn column);
void table_widget_clear(TableWidget *table);

void table_widget_move(TableWidget *table, Motion motion);
void table_widget_draw(TableWidget *table, Rect area, CellFunc *fill, const void *owner);

static inline TableColumn *table_widget_column(const TableWidget *table, guint index)
{
    return &g_array_index(table->columns, TableColumn, index);
}
