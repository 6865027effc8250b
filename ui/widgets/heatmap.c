#include "ui/widgets/heatmap.h"

#include <math.h>

#include "report/cells.h"
#include "ui/mouse.h"

enum { HEADER_ROWS = 2, NUMBER_WIDTH = 9, SHADE_WIDTH = 2, MAX_LABEL_WIDTH = 16, GAP = 1 };

/* These fractions of the best cell's speed decide a cell's style. */
static const double near_best = 0.9, far_from_best = 0.5;

typedef struct {
    Heatmap *map;
    double best;
    int label_width, cell_width;
    bool shows_numbers; /* there is room for numbers beside the shades */
    bool active;
} Layout;

static void fit_cursor(Heatmap *map)
{
    map->across.count = heatmap_panel(map)->columns->len;
    map->down.count = heatmap_panel(map)->series->len;
    scroll_fit(&map->across, (int)map->across.page);
    scroll_fit(&map->down, (int)map->down.page);
}

Chart *heatmap_chart(const Ranking *ranking, GStrv terms, const char *x, const char *y)
{
    ChartOptions options = {.kind = CHART_HEAT, .x = x, .y = y, .filters = terms};
    return x && y ? chart_new(&(ChartRun){"", ranking}, 1, &options, NULL) : NULL;
}

void heatmap_set(Heatmap *map, Chart *chart)
{
    heatmap_clear(map);
    map->chart = chart;
    if (!map->chart)
        return;
    map->panel = MIN(map->panel, map->chart->panels->len - 1);
    fit_cursor(map);
}

void heatmap_clear(Heatmap *map)
{
    g_clear_pointer(&map->chart, chart_free);
}

int heatmap_height(const Heatmap *map)
{
    return HEADER_ROWS + (int)heatmap_panel(map)->series->len;
}

void heatmap_move(Heatmap *map, Motion motion)
{
    if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        scroll_move(&map->across, motion == MOVE_LEFT ? MOVE_UP : MOVE_DOWN);
    else
        scroll_move(&map->down, motion);
}

void heatmap_step_panel(Heatmap *map, bool forward)
{
    guint count = map->chart->panels->len;
    map->panel = (map->panel + (forward ? 1 : count - 1)) % count;
    fit_cursor(map);
}

static double find_best(const Heatmap *map)
{
    double best = NAN;
    for (size_t y = 0; y < map->down.count; y++) {
        for (size_t x = 0; x < map->across.count; x++) {
            const Mark *mark = panel_mark(heatmap_panel(map), y, x);
            if (mark)
                best = map->chart->objective.maximise ? fmax(best, mark->value)
                                                      : fmin(best, mark->value);
        }
    }
    return best;
}

static int widest_key(const GArray *keys)
{
    int width = 1;
    for (guint i = 0; i < keys->len; i++) {
        g_autofree char *text = value_to_string(chart_key(keys, i));
        width = MAX(width, draw_width(text));
    }
    return MIN(width, MAX_LABEL_WIDTH);
}

static void format_mark(GString *out, const Chart *chart, const Mark *mark)
{
    if (!chart->objective.metric)
        format_time(out, mark->value);
    else
        format_number(out, mark->value);
}

static void draw_title(const Heatmap *map, Rect line, bool active)
{
    const Panel *panel = heatmap_panel(map);
    g_autoptr(GString) text = g_string_new(NULL);
    format_part(text, "%s across, %s down", map->chart->x, map->chart->y);
    if (*panel->title)
        format_part(text, "%s (%u of %u%s)", panel->title, map->panel + 1, map->chart->panels->len,
                    map->chart->notes->len ? ", cut short" : "");
    const Mark *mark =
        map->down.count ? panel_mark(panel, map->down.cursor, map->across.cursor) : NULL;
    if (!active)
        format_part(text, "best %s", objective_name(map->chart->objective));
    else if (!mark || !isfinite(mark->value))
        format_part(text, "here: %s", mark ? status_name(mark->status) : "not measured");
    else
        format_mark(g_string_append(text, SEPARATOR "here: "), map->chart, mark);
    draw_rule(line, text->str);
}

static void draw_key(Rect part, const GArray *keys, size_t index, bool highlighted)
{
    g_autofree char *text = value_to_string(chart_key(keys, index));
    draw_right(&part, highlighted ? STYLE_KEY : STYLE_BOLD, text);
}

/* A better result gets a taller shade. */
static Style format_cell(GString *out, const Layout *layout, const Mark *mark)
{
    if (!mark || !isfinite(mark->value)) {
        bool failed = mark && status_is_failure(mark->status);
        g_string_append(out, !failed ? NO_VALUE : layout->shows_numbers ? "× failed" : "×");
        return failed ? STYLE_BAD : STYLE_DIM;
    }
    const Chart *chart = layout->map->chart;
    double share =
        chart->objective.maximise ? mark->value / layout->best : layout->best / mark->value;
    if (layout->shows_numbers) {
        format_mark(out, chart, mark);
        g_string_append_c(out, ' ');
    }
    for (int i = 0; i < (layout->shows_numbers ? SHADE_WIDTH : layout->cell_width); i++)
        format_level(out, share);
    return share >= near_best ? STYLE_GOOD : share >= far_from_best ? STYLE_PLAIN : STYLE_DIM;
}

static void draw_header(const Layout *layout, Rect line)
{
    const Scroll *across = &layout->map->across;
    Rect corner = rect_take_left(&line, layout->label_width);
    draw_right(&corner, STYLE_KEY, across->top ? "‹" : "");
    for (size_t x = across->top; x < scroll_end(across); x++) {
        rect_take_left(&line, GAP);
        draw_key(rect_take_left(&line, layout->cell_width), heatmap_panel(layout->map)->columns, x,
                 layout->active && x == across->cursor);
    }
    draw_text(&line, STYLE_KEY, scroll_end(across) < across->count ? "›" : "");
}

static void select_cell(void *map, size_t row, size_t column)
{
    ((Heatmap *)map)->down.cursor = row;
    ((Heatmap *)map)->across.cursor = column;
}

static void draw_row(const Layout *layout, size_t y, Rect line)
{
    Heatmap *map = layout->map;
    bool in_row = layout->active && y == map->down.cursor;
    bool continues = y + 1 == scroll_end(&map->down) && y + 1 < map->down.count;
    draw_key(rect_take_left(&line, layout->label_width), heatmap_panel(map)->series, y, in_row);
    for (size_t x = map->across.top; x < scroll_end(&map->across); x++) {
        g_autoptr(GString) text = g_string_new(NULL);
        Style style = format_cell(text, layout, panel_mark(heatmap_panel(map), y, x));
        bool highlighted = in_row && x == map->across.cursor;
        Rect gap = rect_take_left(&line, GAP), cell = rect_take_left(&line, layout->cell_width);
        mouse_add_target((MouseTarget){cell, highlighted ? "enter" : NULL, select_cell, map, y, x});
        draw_text(&gap, STYLE_KEY, highlighted ? "▸" : "");
        draw_fill(cell, highlighted ? STYLE_CURSOR : STYLE_PLAIN, " ");
        draw_right(&cell, highlighted ? STYLE_CURSOR : style, text->str);
    }
    draw_text(&line, STYLE_KEY, continues ? "▼" : "");
}

void heatmap_draw(Heatmap *map, Rect area, bool active)
{
    const Panel *panel = heatmap_panel(map);
    fit_cursor(map);
    draw_title(map, rect_take_top(&area, 1), active);
    Layout layout = {.map = map,
                     .best = find_best(map),
                     .label_width = widest_key(panel->series) + 2,
                     .active = active};
    int room = area.width - layout.label_width - 1, key_width = widest_key(panel->columns);
    int wide = MAX(key_width, NUMBER_WIDTH + SHADE_WIDTH);
    layout.shows_numbers = (wide + GAP) * (int)map->across.count <= room;
    layout.cell_width = layout.shows_numbers ? wide : MAX(key_width, SHADE_WIDTH + 1);
    scroll_fit(&map->across, MAX(room / (layout.cell_width + GAP), 1));
    draw_header(&layout, rect_take_top(&area, 1));
    scroll_fit(&map->down, area.height);
    for (size_t y = map->down.top; y < scroll_end(&map->down); y++)
        draw_row(&layout, y, rect_take_top(&area, 1));
}
