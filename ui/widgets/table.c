/* The table is laid out again for each frame, from the rows that are on the screen. A column is as
 * wide as the widest cell that it has shown since the last reset. Room goes first to the pinned
 * columns, and then to the scrolling ones from left to right. Spare columns and charts get what is
 * left, and only if no scrolling column was cut off at the right.
 *
 * If the columns do not fit, their titles wrap over up to three rows, so that a long name does not
 * make a wide column. The height of the titles decides which rows are visible, and those rows
 * decide the widths. The layout therefore assumes the height of the last frame, and is done once
 * more if that turns out to be wrong. */
#include "ui/widgets/table.h"

#include <glib.h>

#include "base/words.h"
#include "ui/draw.h"
#include "ui/mouse.h"

enum { MAX_TITLE_ROWS = 3 };

static const char *end_of_word(const char *text)
{
    do
        text++;
    while (*text && text[-1] != '_' && text[-1] != ' ' &&
           !(g_ascii_islower(text[-1]) && g_ascii_isupper(*text)));
    return text;
}

static int span_width(const char *start, const char *end)
{
    g_autofree char *text = g_strndup(start, end - start);
    return draw_width(text);
}

/* A word that is wider than `width` gets a line of its own. */
static GStrv wrap_words(const char *title, int width)
{
    g_autoptr(GPtrArray) lines = words_new();
    for (const char *start = title, *end; *start; start = end) {
        end = end_of_word(start);
        while (*end && span_width(start, end_of_word(end)) <= width)
            end = end_of_word(end);
        g_autofree char *line = g_strndup(start, end - start);
        words_add(lines, g_strchomp(line));
    }
    return words_finish(g_steal_pointer(&lines));
}

static int title_width(GStrv lines)
{
    int width = 0;
    for (; *lines; lines++) {
        int needed = draw_width(*lines);
        width = MAX(width, needed);
    }
    return width;
}

/* Wraps a title into at most `rows` lines. It breaks after underscores and spaces, and before the
 * capitals of camelCase. The lines are at most `width` cells wide if that is possible, and
 * otherwise as narrow as they can be. */
static GStrv wrap_title(const char *title, int rows, int width)
{
    for (width = rows > 1 ? width : draw_width(title);; width++) {
        g_auto(GStrv) lines = wrap_words(title, width);
        if ((int)g_strv_length(lines) <= rows)
            return g_steal_pointer(&lines);
    }
}

enum { GUTTER = 2, GAP = 2, MAX_COLUMN_WIDTH = 32, MIN_CHART_WIDTH = 7 };
/* The first column that does not fit is shown cut short, if it gets this many cells. */
enum { MIN_PARTIAL_WIDTH = 10 };

/* The layout of the table in one frame. */
typedef struct {
    TableWidget *table;
    CellFunc *fill;
    const void *owner;
    size_t end;    /* the row after the last on the screen */
    int *widths;   /* by column; 0 if it is not shown */
    GString *text; /* the buffer for the current cell */
    int title_rows;
} Layout;

TableColumn table_column_for(const Column *model)
{
    return (TableColumn){model->title, model->fit, .width = model->width, .left = model->left,
                         .model = *model};
}

Style style_for_emphasis(Emphasis emphasis)
{
    static const Style styles[] = {
        [EMPHASIS_PLAIN] = STYLE_PLAIN, [EMPHASIS_STRONG] = STYLE_BOLD,
        [EMPHASIS_FAINT] = STYLE_DIM,   [EMPHASIS_GOOD] = STYLE_GOOD,
        [EMPHASIS_BAD] = STYLE_BAD,     [EMPHASIS_ACCENT] = STYLE_KEY,
    };
    return styles[emphasis];
}

void table_widget_fill(Cell *cell, const TableColumn *column, const void *open_spec, size_t row)
{
    CellText text = {cell->text, .in_tui = true};
    column_format(&(CellRef){&column->model, open_spec, row}, &text);
    cell->style = style_for_emphasis(text.emphasis);
    cell->spans = text.spans;
}

void table_widget_reset(TableWidget *table, size_t rows)
{
    if (!table->columns)
        table->columns = g_array_new(false, false, sizeof(TableColumn));
    g_array_set_size(table->columns, 0);
    table->scroll.count = rows;
    scroll_fit(&table->scroll, (int)table->scroll.page);
}

void table_widget_add(TableWidget *table, TableColumn column)
{
    g_array_append_val(table->columns, column);
}

void table_widget_clear(TableWidget *table)
{
    g_clear_pointer(&table->columns, g_array_unref);
    *table = (TableWidget){0};
}

void table_widget_move(TableWidget *table, Motion motion)
{
    if (motion == MOVE_LEFT && table->skipped > 0)
        table->skipped--;
    else if (motion == MOVE_RIGHT && table->continues)
        table->skipped++;
    scroll_move(&table->scroll, motion);
}

static Cell get_cell(const Layout *layout, size_t row, guint column)
{
    Cell cell = {.text = g_string_truncate(layout->text, 0), .width = layout->widths[column]};
    layout->fill(layout->owner, row, table_widget_column(layout->table, column), &cell);
    return cell;
}

static GStrv column_title_lines(const Layout *layout, const TableColumn *column, int width)
{
    static const char *const arrows[] = {"▼", "", "▲"};
    g_autofree char *title = g_strconcat(column->title, arrows[column->sorted + 1], NULL);
    return wrap_title(title, column->fit == FIT_FILL ? 1 : layout->title_rows, width);
}

static int measure_column(const Layout *layout, guint index)
{
    TableColumn *column = table_widget_column(layout->table, index);
    /* The column keeps its width, so that it does not jump while the rows scroll. */
    for (size_t row = layout->table->scroll.top; row < layout->end; row++) {
        Cell cell = get_cell(layout, row, index);
        int needed = cell.spans ? 0 : draw_width(cell.text->str);
        column->width = MAX(column->width, needed);
    }
    g_auto(GStrv) title = column_title_lines(layout, column, column->width);
    int width = MAX(column->width, title_width(title));
    return CLAMP(width, 1, column->widest ? column->widest : MAX_COLUMN_WIDTH);
}

/* Gives widths to the columns of one Fit, from left to right. Returns false if `*room` ran out. */
static bool place_columns(Layout *layout, Fit fit, int *room)
{
    int to_skip = fit == FIT_SCROLLS ? layout->table->skipped : 0;
    bool needed = fit == FIT_SCROLLS || fit == FIT_PINNED;
    for (guint i = 0; i < layout->table->columns->len; i++) {
        const TableColumn *column = table_widget_column(layout->table, i);
        if (column->fit != fit || to_skip-- > 0)
            continue;
        int width = fit == FIT_FILL ? CLAMP(*room, MIN_CHART_WIDTH, column->width)
                                    : measure_column(layout, i);
        if (width > *room && !needed) {
            layout->widths[i] = fit == FIT_SCROLLS && *room >= MIN_PARTIAL_WIDTH ? *room : 0;
            return false;
        }
        layout->widths[i] = fit == FIT_PINNED || width <= *room ? width : MAX(*room, 3);
        *room -= layout->widths[i] + GAP;
        needed = fit == FIT_PINNED;
    }
    return true;
}

static void lay_out(Layout *layout, int room)
{
    int scrolling = 0;
    for (guint i = 0; i < layout->table->columns->len; i++)
        scrolling += table_widget_column(layout->table, i)->fit == FIT_SCROLLS;
    layout->table->skipped = MIN(layout->table->skipped, MAX(scrolling - 1, 0));

    place_columns(layout, FIT_PINNED, &room);
    layout->table->continues = !place_columns(layout, FIT_SCROLLS, &room);
    if (!layout->table->continues) {
        layout->table->continues =
            !place_columns(layout, FIT_SPARE, &room) && layout->table->skipped + 1 < scrolling;
        place_columns(layout, FIT_FILL, &room);
    }
}

static void draw_cell(Rect *line, int width, const TableColumn *column, Style style,
                      const char *text)
{
    Rect part = rect_take_left(line, width);
    if (column->left || column->fit == FIT_FILL)
        draw_text(&part, style, text);
    else
        draw_right(&part, style, text);
    rect_take_left(line, GAP);
}

static void select_title(void *table, size_t row G_GNUC_UNUSED, size_t column)
{
    ((TableWidget *)table)->clicked = (guint)column;
}

static void select_row(void *table, size_t row, size_t column G_GNUC_UNUSED)
{
    ((TableWidget *)table)->scroll.cursor = row;
    ((TableWidget *)table)->scroll.moved = true;
}

/* A title ends on the last row of `area`. A chart's title is centred, or left out if it is too
 * wide. */
static void draw_title(const Layout *layout, guint index, Rect area)
{
    const TableColumn *column = table_widget_column(layout->table, index);
    if (column->fit != FIT_FILL)
        mouse_add_target(
            (MouseTarget){area, TABLE_TITLE_KEY, select_title, layout->table, .column = index});
    g_auto(GStrv) lines = column_title_lines(layout, column, area.width);
    int width = area.width, slack = width - title_width(lines);
    if (column->fit == FIT_FILL)
        rect_take_left(&area, slack >= 0 ? slack / 2 : width);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        Rect line = rect_take_bottom(&area, 1);
        draw_cell(&line, width, column, column->sorted ? STYLE_KEY : STYLE_HEADING, lines[i]);
    }
}

static void draw_titles(const Layout *layout, Rect area)
{
    Rect gutter = rect_take_left(&area, GUTTER), edge = rect_take_right(&area, 1);
    mouse_add_target((MouseTarget){.area = gutter, .key = layout->table->skipped ? "left" : NULL});
    mouse_add_target((MouseTarget){.area = edge, .key = layout->table->continues ? "right" : NULL});
    gutter = rect_take_bottom(&gutter, 1);
    edge = rect_take_bottom(&edge, 1);
    draw_text(&gutter, STYLE_KEY, layout->table->skipped ? "‹" : "");
    draw_text(&edge, STYLE_KEY, layout->table->continues ? "›" : "");
    for (guint i = 0; i < layout->table->columns->len; i++) {
        if (!layout->widths[i])
            continue;
        draw_title(layout, i, rect_take_left(&area, layout->widths[i]));
        rect_take_left(&area, GAP);
    }
}

static void draw_row(const Layout *layout, size_t row, Rect line)
{
    bool at_cursor = row == layout->table->scroll.cursor;
    bool highlighted = at_cursor && !layout->table->inactive;
    mouse_add_target(
        (MouseTarget){line, highlighted ? "enter" : NULL, select_row, layout->table, .row = row});
    if (highlighted)
        draw_fill(line, STYLE_CURSOR, " ");
    Rect gutter = rect_take_left(&line, GUTTER);
    draw_text(&gutter, highlighted ? STYLE_CURSOR : STYLE_DIM, at_cursor ? "▸" : "");
    rect_take_right(&line, 1);
    for (guint i = 0; i < layout->table->columns->len; i++) {
        if (!layout->widths[i])
            continue;
        Cell cell = get_cell(layout, row, i);
        Style style = highlighted ? STYLE_CURSOR : cell.style;
        if (cell.spans) {
            draw_text(&line, style, cell.text->str);
            return;
        }
        draw_cell(&line, layout->widths[i], table_widget_column(layout->table, i), style,
                  cell.text->str);
    }
}

/* Returns the width that the pinned and scrolling columns need. */
static int needed_width(Layout *layout, int title_rows)
{
    int width = 0;
    layout->title_rows = title_rows;
    for (guint i = 0; i < layout->table->columns->len; i++) {
        Fit fit = table_widget_column(layout->table, i)->fit;
        width += fit == FIT_PINNED || fit == FIT_SCROLLS ? measure_column(layout, i) + GAP : 0;
    }
    return width - GAP;
}

/* Returns the fewest title rows with which those columns fit, or else with which they are
 * narrowest. */
static int choose_title_rows(Layout *layout, int room, int height)
{
    int best = 1, width = needed_width(layout, 1);
    for (int rows = 2; rows <= MIN(MAX_TITLE_ROWS, height / 4) && width > room; rows++) {
        int folded = needed_width(layout, rows);
        best = folded < width ? rows : best;
        width = MIN(folded, width);
    }
    return best;
}

/* Returns the number of title rows that the visible columns use. */
static int used_title_rows(const Layout *layout)
{
    int rows = 1;
    for (guint i = 0; i < layout->table->columns->len; i++) {
        if (!layout->widths[i])
            continue;
        g_auto(GStrv) lines =
            column_title_lines(layout, table_widget_column(layout->table, i), layout->widths[i]);
        rows = MAX(rows, (int)g_strv_length(lines));
    }
    return rows;
}

static void find_rows(Layout *layout, int height)
{
    Scroll *scroll = &layout->table->scroll;
    scroll_fit(scroll, height);
    layout->end = scroll_end(scroll);
}

/* Lays the columns out for the rows that are left below `assumed` rows of titles. */
static void fit_titles(Layout *layout, Rect area, int assumed)
{
    int room = area.width - GUTTER - 1;
    for (guint i = 0; i < layout->table->columns->len; i++)
        layout->widths[i] = 0;
    find_rows(layout, area.height - assumed);
    layout->title_rows = choose_title_rows(layout, room, area.height);
    lay_out(layout, room);
    layout->table->title_rows = used_title_rows(layout);
}

void table_widget_draw(TableWidget *table, Rect area, CellFunc *fill, const void *owner)
{
    g_autofree int *widths = g_new0(int, table->columns->len + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    Layout layout = {table, fill, owner, .widths = widths, .text = text};
    int assumed = MAX(table->title_rows, 1);
    fit_titles(&layout, area, assumed);
    if (table->title_rows != assumed)
        fit_titles(&layout, area, table->title_rows);
    Rect titles = rect_take_top(&area, area.height > 1 ? table->title_rows : 0);
    find_rows(&layout, area.height);
    draw_titles(&layout, titles);
    for (size_t row = table->scroll.top; row < layout.end; row++)
        draw_row(&layout, row, rect_take_top(&area, 1));
}
