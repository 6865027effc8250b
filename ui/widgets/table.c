/* A column's title, folded over a few rows so that a long name does not make a wide column. */
#include <glib.h>

#include "ui/draw.h"
#include "ui/mouse.h"
#include "ui/widgets/table.h"

enum { MOST_TITLE_ROWS = 3 };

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
static GStrv wrap(const char *title, int width)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (const char *start = title, *end; *start; start = end) {
        end = end_of_word(start);
        while (*end && span_width(start, end_of_word(end)) <= width)
            end = end_of_word(end);
        g_autofree char *line = g_strndup(start, end - start);
        g_strv_builder_add(lines, g_strchomp(line));
    }
    return g_strv_builder_end(lines);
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

/* At most `rows` lines, broken after underscores and spaces and before the humps of camelCase. They
 * are `width` cells wide or less, or else as narrow as can be. */
static GStrv title_fold(const char *title, int rows, int width)
{
    for (width = rows > 1 ? width : draw_width(title);; width++) {
        g_auto(GStrv) lines = wrap(title, width);
        if ((int)g_strv_length(lines) <= rows)
            return g_steal_pointer(&lines);
    }
}

enum { GUTTER = 2, GAP = 2, WIDEST_COLUMN = 32, NARROWEST_CHART = 7 };
/* The first column that does not fit is shown cut short, if it gets this many cells. */
enum { NARROWEST_GLIMPSE = 10 };

/* One drawing of a grid. */
typedef struct {
    TableWidget *grid;
    CellFunc *fill;
    const void *owner;
    size_t end;    /* the row after the last on the screen */
    int *widths;   /* by column; 0 if it is not shown */
    GString *text; /* of the cell in hand */
    int title_rows;
} Frame;

void table_widget_reset(TableWidget *grid, size_t rows)
{
    if (!grid->columns)
        grid->columns = g_array_new(false, false, sizeof(TableColumn));
    g_array_set_size(grid->columns, 0);
    grid->scroll.count = rows;
    scroll_fit(&grid->scroll, (int)grid->scroll.page);
}

void table_widget_add(TableWidget *grid, TableColumn column)
{
    g_array_append_val(grid->columns, column);
}

void table_widget_clear(TableWidget *grid)
{
    g_clear_pointer(&grid->columns, g_array_unref);
    *grid = (TableWidget){0};
}

void table_widget_move(TableWidget *grid, Motion motion)
{
    if (motion == MOVE_LEFT && grid->skipped > 0)
        grid->skipped--;
    else if (motion == MOVE_RIGHT && grid->continues)
        grid->skipped++;
    scroll_move(&grid->scroll, motion);
}

static Cell get_cell(const Frame *frame, size_t row, guint column)
{
    Cell cell = {.text = g_string_truncate(frame->text, 0), .width = frame->widths[column]};
    frame->fill(frame->owner, row, table_widget_column(frame->grid, column), &cell);
    return cell;
}

static GStrv fold_title(const Frame *frame, const TableColumn *column, int width)
{
    static const char *const arrows[] = {"▼", "", "▲"};
    g_autofree char *title = g_strconcat(column->title, arrows[column->sorted + 1], NULL);
    return title_fold(title, column->fit == FIT_FILL ? 1 : frame->title_rows, width);
}

static int measure(const Frame *frame, guint index)
{
    TableColumn *column = table_widget_column(frame->grid, index);
    /* Remembered, so that columns do not jump about while the rows scroll. */
    for (size_t row = frame->grid->scroll.top; row < frame->end; row++) {
        Cell cell = get_cell(frame, row, index);
        int needed = cell.spans ? 0 : draw_width(cell.text->str);
        column->width = MAX(column->width, needed);
    }
    g_auto(GStrv) title = fold_title(frame, column, column->width);
    int width = MAX(column->width, title_width(title));
    return CLAMP(width, 1, column->widest ? column->widest : WIDEST_COLUMN);
}

/* Shows the columns of one fit, from the left and while `*room` lasts. False if it did not. */
static bool place(Frame *frame, Fit fit, int *room)
{
    int to_skip = fit == FIT_SCROLLS ? frame->grid->skipped : 0;
    bool needed = fit == FIT_SCROLLS || fit == FIT_PINNED;
    for (guint i = 0; i < frame->grid->columns->len; i++) {
        const TableColumn *column = table_widget_column(frame->grid, i);
        if (column->fit != fit || to_skip-- > 0)
            continue;
        int width =
            fit == FIT_FILL ? CLAMP(*room, NARROWEST_CHART, column->width) : measure(frame, i);
        if (width > *room && !needed) {
            frame->widths[i] = fit == FIT_SCROLLS && *room >= NARROWEST_GLIMPSE ? *room : 0;
            return false;
        }
        frame->widths[i] = fit == FIT_PINNED || width <= *room ? width : MAX(*room, 3);
        *room -= frame->widths[i] + GAP;
        needed = fit == FIT_PINNED;
    }
    return true;
}

static void lay_out(Frame *frame, int room)
{
    int scrolling = 0;
    for (guint i = 0; i < frame->grid->columns->len; i++)
        scrolling += table_widget_column(frame->grid, i)->fit == FIT_SCROLLS;
    frame->grid->skipped = MIN(frame->grid->skipped, MAX(scrolling - 1, 0));

    place(frame, FIT_PINNED, &room);
    frame->grid->continues = !place(frame, FIT_SCROLLS, &room);
    if (!frame->grid->continues) {
        place(frame, FIT_SPARE, &room);
        place(frame, FIT_FILL, &room);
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

static void aim_at_title(void *grid, size_t row G_GNUC_UNUSED, size_t column)
{
    ((TableWidget *)grid)->clicked = (guint)column;
}

static void aim_at_row(void *grid, size_t row, size_t column G_GNUC_UNUSED)
{
    ((TableWidget *)grid)->scroll.cursor = row;
    ((TableWidget *)grid)->scroll.moved = true;
}

/* A title ends on the last row of `area`. A chart's is in the middle, or left out. */
static void draw_title(const Frame *frame, guint index, Rect area)
{
    const TableColumn *column = table_widget_column(frame->grid, index);
    if (column->fit != FIT_FILL)
        mouse_add_target(
            (MouseTarget){area, TABLE_TITLE_KEY, aim_at_title, frame->grid, .column = index});
    g_auto(GStrv) lines = fold_title(frame, column, area.width);
    int width = area.width, slack = width - title_width(lines);
    if (column->fit == FIT_FILL)
        rect_take_left(&area, slack >= 0 ? slack / 2 : width);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        Rect line = rect_take_bottom(&area, 1);
        draw_cell(&line, width, column, column->sorted ? STYLE_KEY : STYLE_HEADING, lines[i]);
    }
}

static void draw_titles(const Frame *frame, Rect area)
{
    Rect gutter = rect_take_left(&area, GUTTER), edge = rect_take_right(&area, 1);
    mouse_add_target((MouseTarget){.area = gutter, .key = frame->grid->skipped ? "left" : NULL});
    mouse_add_target((MouseTarget){.area = edge, .key = frame->grid->continues ? "right" : NULL});
    gutter = rect_take_bottom(&gutter, 1);
    edge = rect_take_bottom(&edge, 1);
    draw_text(&gutter, STYLE_KEY, frame->grid->skipped ? "‹" : "");
    draw_text(&edge, STYLE_KEY, frame->grid->continues ? "›" : "");
    for (guint i = 0; i < frame->grid->columns->len; i++) {
        if (!frame->widths[i])
            continue;
        draw_title(frame, i, rect_take_left(&area, frame->widths[i]));
        rect_take_left(&area, GAP);
    }
}

static void draw_row(const Frame *frame, size_t row, Rect line)
{
    bool at_cursor = row == frame->grid->scroll.cursor;
    bool lit = at_cursor && !frame->grid->inactive;
    mouse_add_target(
        (MouseTarget){line, lit ? "enter" : NULL, aim_at_row, frame->grid, .row = row});
    if (lit)
        draw_fill(line, STYLE_CURSOR, " ");
    Rect gutter = rect_take_left(&line, GUTTER);
    draw_text(&gutter, lit ? STYLE_CURSOR : STYLE_DIM, at_cursor ? "▸" : "");
    rect_take_right(&line, 1);
    for (guint i = 0; i < frame->grid->columns->len; i++) {
        if (!frame->widths[i])
            continue;
        Cell cell = get_cell(frame, row, i);
        Style style = lit ? STYLE_CURSOR : cell.style;
        if (cell.spans) {
            draw_text(&line, style, cell.text->str);
            return;
        }
        draw_cell(&line, frame->widths[i], table_widget_column(frame->grid, i), style,
                  cell.text->str);
    }
}

/* Of the columns that are neither spare nor charts. */
static int needed_width(Frame *frame, int title_rows)
{
    int width = 0;
    frame->title_rows = title_rows;
    for (guint i = 0; i < frame->grid->columns->len; i++) {
        Fit fit = table_widget_column(frame->grid, i)->fit;
        width += fit == FIT_PINNED || fit == FIT_SCROLLS ? measure(frame, i) + GAP : 0;
    }
    return width - GAP;
}

/* The fewest that let those columns fit, or else that make them narrowest. */
static int choose_title_rows(Frame *frame, int room, int height)
{
    int best = 1, width = needed_width(frame, 1);
    for (int rows = 2; rows <= MIN(MOST_TITLE_ROWS, height / 4) && width > room; rows++) {
        int folded = needed_width(frame, rows);
        best = folded < width ? rows : best;
        width = MIN(folded, width);
    }
    return best;
}

/* Those that the columns on the screen take. */
static int used_title_rows(const Frame *frame)
{
    int rows = 1;
    for (guint i = 0; i < frame->grid->columns->len; i++) {
        if (!frame->widths[i])
            continue;
        g_auto(GStrv) lines =
            fold_title(frame, table_widget_column(frame->grid, i), frame->widths[i]);
        rows = MAX(rows, (int)g_strv_length(lines));
    }
    return rows;
}

static void find_rows(Frame *frame, int height)
{
    Scroll *scroll = &frame->grid->scroll;
    scroll_fit(scroll, height);
    frame->end = scroll_end(scroll);
}

/* Lays the columns out for the rows that are left below `assumed` rows of titles. */
static void fit_titles(Frame *frame, Rect area, int assumed)
{
    int room = area.width - GUTTER - 1;
    for (guint i = 0; i < frame->grid->columns->len; i++)
        frame->widths[i] = 0;
    find_rows(frame, area.height - assumed);
    frame->title_rows = choose_title_rows(frame, room, area.height);
    lay_out(frame, room);
    frame->grid->title_rows = used_title_rows(frame);
}

void table_widget_draw(TableWidget *grid, Rect area, CellFunc *fill, const void *owner)
{
    g_autofree int *widths = g_new0(int, grid->columns->len + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    Frame frame = {grid, fill, owner, .widths = widths, .text = text};
    int assumed = MAX(grid->title_rows, 1);
    fit_titles(&frame, area, assumed);
    if (grid->title_rows != assumed)
        fit_titles(&frame, area, grid->title_rows);
    Rect titles = rect_take_top(&area, area.height > 1 ? grid->title_rows : 0);
    find_rows(&frame, area.height);
    draw_titles(&frame, titles);
    for (size_t row = grid->scroll.top; row < frame.end; row++)
        draw_row(&frame, row, rect_take_top(&area, 1));
}
