#include "ui/widgets/heatmap.h"

#include <math.h>

#include "report/cells.h"
#include "ui/mouse.h"

enum { NUMBER_WIDTH = 8, SHADE_WIDTH = 2, MAX_LABEL_WIDTH = 16, LEGEND_HEIGHT = 8 };
enum { SHADES = STYLE_HEAT_WORST - STYLE_HEAT_BEST + 1 };

/* The scale reaches at least this far, so that noise does not look like a difference. */
static const double least_range = 1.5;

typedef struct {
    Heatmap *map;
    Rect cells;
    bool active;
} Layout;

void heatmap_set(Heatmap *map, const PairGrid *grid)
{
    map->grid = grid;
    map->across.count = grid ? grid->values[GRID_ACROSS]->len : 0;
    map->down.count = grid ? grid->values[GRID_DOWN]->len : 0;
    scroll_fit(&map->across, (int)map->across.page);
    scroll_fit(&map->down, (int)map->down.page);
}

void heatmap_move(Heatmap *map, Motion motion)
{
    if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        scroll_move(&map->across, motion == MOVE_LEFT ? MOVE_UP : MOVE_DOWN);
    else
        scroll_move(&map->down, motion);
}

static char *format_key(const PairGrid *grid, int axis, size_t index)
{
    return value_to_string(g_array_index(grid->values[axis], Value, index));
}

static const char *axis_name(const PairGrid *grid, int axis)
{
    return table_param(grid->ranking->table, grid->params[axis])->param.name;
}

static int widest_key(const PairGrid *grid, int axis)
{
    int width = 1;
    for (guint i = 0; i < grid->values[axis]->len; i++) {
        g_autofree char *text = format_key(grid, axis, i);
        width = MAX(width, draw_width(text));
    }
    return MIN(width, MAX_LABEL_WIDTH);
}

/* Over several problems, only the slowdown means anything. */
static void format_figure(GString *out, const PairGrid *grid, const GridCell *cell)
{
    const Ranking *ranking = grid->ranking;
    double value = objective_value(ranking->table, cell->row, ranking->metric);
    if (grid->averaged)
        format_excess(out, cell->slowdown);
    else if (ranking->metric == OBJECTIVE_TIME)
        format_time(out, value);
    else
        format_number(out, value);
}

static void draw_title(const Heatmap *map, Rect line, bool active)
{
    const PairGrid *grid = map->grid;
    const GridCell *cell = heatmap_current(map);
    g_autoptr(GString) text = g_string_new(NULL);
    format_part(text, "%s across, %s down%s", axis_name(grid, GRID_ACROSS),
                axis_name(grid, GRID_DOWN), grid->cut_short ? ", cut short" : "");
    if (!active)
        format_part(text, "best %s", ranking_objective(grid->ranking));
    else if (cell->row == NO_ROW)
        format_part(text, "here: not measured");
    else if (isnan(cell->slowdown))
        format_part(text, "here: %s",
                    status_name(table_row(grid->ranking->table, cell->row)->status));
    else
        format_figure(g_string_append(text, SEPARATOR "here: "), grid, cell);
    draw_pane_rule(line, text->str, active);
}

/* Returns the cell's place on the scale, from 0 to 1. The root spreads out the good end. */
static double heat_of(const PairGrid *grid, const GridCell *cell)
{
    return sqrt(log(cell->slowdown) / log(fmax(grid->worst, least_range)));
}

static void draw_middle(Rect area, int line, Style style, const char *text)
{
    rect_take_top(&area, line);
    rect_take_left(&area, (area.width - draw_width(text)) / 2);
    draw_text(&area, style, text);
}

static void draw_result(const PairGrid *grid, const GridCell *cell, Rect area, bool chosen)
{
    double heat = heat_of(grid, cell);
    Style style = STYLE_HEAT_BEST + (int)fmin(heat * SHADES, SHADES - 1);
    g_autoptr(GString) text = g_string_new(NULL);
    format_figure(text, grid, cell);
    if (draw_width(text->str) > area.width) {
        g_string_truncate(text, 0);
        if (!draw_has_colours())
            format_level(text, 1 - heat);
    }
    if (chosen && draw_width(text->str) < area.width)
        g_string_prepend(text, "▸");
    draw_fill(area, style, " ");
    int line = (area.height - 1) / 2;
    draw_middle(area, line, chosen ? STYLE_CURSOR : style, text->str);
    if (grid->averaged || area.height < 2 || area.width < NUMBER_WIDTH - 1)
        return;
    format_excess(g_string_truncate(text, 0), cell->slowdown);
    draw_middle(area, line + 1, style, cell->slowdown > 1 ? text->str : "best");
}

static void draw_cell(const PairGrid *grid, const GridCell *cell, Rect area, bool chosen)
{
    if (!isnan(cell->slowdown)) {
        draw_result(grid, cell, area, chosen);
        return;
    }
    bool failed = cell->row != NO_ROW;
    const char *text = !failed ? NO_VALUE : area.width >= NUMBER_WIDTH ? "× failed" : "×";
    draw_middle(area, (area.height - 1) / 2,
                chosen   ? STYLE_CURSOR
                : failed ? STYLE_BAD
                         : STYLE_DIM,
                text);
}

/* Returns the part of the cells' area that one pair of values has. */
static Rect cell_area(const Layout *layout, size_t x, size_t y)
{
    const Scroll *across = &layout->map->across, *down = &layout->map->down;
    int columns = (int)(scroll_end(across) - across->top), column = (int)(x - across->top);
    int lines = (int)(scroll_end(down) - down->top), line = (int)(y - down->top);
    Rect all = layout->cells;
    int left = all.width * column / columns, top = all.height * line / lines;
    return (Rect){all.x + left, all.y + top, all.width * (column + 1) / columns - left,
                  all.height * (line + 1) / lines - top};
}

static void select_cell(void *map, size_t row, size_t column)
{
    ((Heatmap *)map)->down.cursor = row;
    ((Heatmap *)map)->across.cursor = column;
}

static void draw_row(const Layout *layout, size_t y, Rect labels)
{
    Heatmap *map = layout->map;
    bool in_row = layout->active && y == map->down.cursor;
    Rect first = cell_area(layout, map->across.top, y);
    Rect label = {labels.x, first.y + (first.height - 1) / 2, labels.width - 1,
                  MIN(first.height, 1)};
    g_autofree char *key = format_key(map->grid, GRID_DOWN, y);
    draw_right(&label, in_row ? STYLE_KEY : STYLE_BOLD, key);
    draw_text(&label, STYLE_KEY,
              y + 1 == scroll_end(&map->down) && y + 1 < map->down.count ? "▼" : "");
    for (size_t x = map->across.top; x < scroll_end(&map->across); x++) {
        bool chosen = in_row && x == map->across.cursor;
        Rect area = cell_area(layout, x, y);
        mouse_add_target((MouseTarget){area, chosen ? "enter" : NULL, select_cell, map, y, x});
        draw_cell(map->grid, pair_grid_cell(map->grid, x, y), area, chosen);
    }
}

static void draw_header(const Layout *layout, Rect line)
{
    const Heatmap *map = layout->map;
    for (size_t x = map->across.top; x < scroll_end(&map->across); x++) {
        Rect cell = cell_area(layout, x, map->down.top);
        g_autofree char *key = format_key(map->grid, GRID_ACROSS, x);
        draw_middle((Rect){cell.x, line.y, cell.width, line.height}, 0,
                    layout->active && x == map->across.cursor ? STYLE_KEY : STYLE_BOLD, key);
    }
    draw_right(&line, STYLE_KEY, scroll_end(&map->across) < map->across.count ? "›" : "");
    draw_text(&line, STYLE_KEY, map->across.top ? " ‹" : "");
}

static void draw_legend(const PairGrid *grid, Rect line)
{
    g_autoptr(GString) worst = g_string_new(" ");
    format_excess(worst, fmax(grid->worst, least_range));
    draw_right(&line, STYLE_DIM, worst->str);
    for (int shade = SHADES - 1; shade >= 0; shade--)
        draw_right(&line, STYLE_HEAT_BEST + shade, "  ");
    draw_right(&line, STYLE_DIM, "best ");
}

void heatmap_draw(Heatmap *map, Rect area, bool active)
{
    draw_title(map, rect_take_top(&area, 1), active);
    Rect header = rect_take_top(&area, 1);
    rect_take_right(&area, 1);
    if (area.height >= LEGEND_HEIGHT && draw_has_colours())
        draw_legend(map->grid, rect_take_bottom(&area, 1));
    Rect labels = rect_take_left(&area, widest_key(map->grid, GRID_DOWN) + 2);
    scroll_fit(&map->across,
               area.width / (MAX(widest_key(map->grid, GRID_ACROSS), SHADE_WIDTH) + 1));
    scroll_fit(&map->down, area.height);
    Layout layout = {map, area, active};
    draw_header(&layout, header);
    for (size_t y = map->down.top; y < scroll_end(&map->down); y++)
        draw_row(&layout, y, labels);
}
