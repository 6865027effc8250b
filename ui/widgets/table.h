/* The table that every view shows. It holds no rows: it asks for the cells that are on the screen,
 * so a million rows cost what twenty do. */
#pragma once

#include "ui/draw.h"
#include "ui/widgets/scroll.h"

/* What becomes of a column when the screen is too narrow for all. */
typedef enum {
    FIT_PINNED,  /* it stays */
    FIT_SCROLLS, /* left and right bring it into view */
    FIT_SPARE,   /* it is shown only if there is room */
    FIT_FILL,    /* a chart: it takes what room is left, up to its `width` */
} Fit;

typedef struct {
    const char *title; /* lent */
    Fit fit;
    int kind, index; /* the owner's, to know it by */
    int width;       /* at least; it grows to hold its cells */
    int widest;      /* 0 for the usual limit */
    bool left;       /* aligned to the left */
    int sorted;      /* 1 if the rows rise by it, -1 if they fall */
} TableColumn;

typedef struct {
    GString *text;
    Style style;
    bool spans; /* it takes the rest of its row */
    int width;  /* of the column; given for FIT_FILL */
} Cell;

typedef void CellFunc(const void *owner, size_t row, const TableColumn *column, Cell *cell);

/* What a click on a title presses. */
#define TABLE_TITLE_KEY "title"

/* All zero is an empty grid. */
typedef struct {
    Scroll scroll;
    GArray *columns;
    int skipped;    /* columns that are scrolled off to the left */
    bool continues; /* some are off to the right */
    bool inactive;  /* another pane has the keys */
    int title_rows; /* in the last frame */
    guint clicked;  /* the column whose title was last clicked */
} TableWidget;

/* Starts a new list of columns, for `rows` rows. The cursor stays. */
void table_widget_reset(TableWidget *grid, size_t rows);
void table_widget_add(TableWidget *grid, TableColumn column);
void table_widget_clear(TableWidget *grid);

void table_widget_move(TableWidget *grid, Motion motion);
void table_widget_draw(TableWidget *grid, Rect area, CellFunc *fill, const void *owner);

static inline TableColumn *table_widget_column(const TableWidget *grid, guint index)
{
    return &g_array_index(grid->columns, TableColumn, index);
}
