#include "ui/widgets/scatter_plot.h"

#include "analysis/roofline.h"
#include "analysis/select.h"
#include "base/units.h"
#include "report/cells.h"
#include "ui/mouse.h"

enum { COLUMNS_PER_TICK = 10, ROWS_PER_TICK = 3, FEW = 4, CAPTION_HEIGHT = 8, MAX_MARKS = 2000 };

static const GArray *stops_of(const Scatter *scatter)
{
    return scatter->front->len ? scatter->front : scatter->winners;
}

void scatter_plot_set(ScatterPlot *plot, const Scatter *scatter, const char *caption)
{
    g_free(plot->counts);
    *plot = (ScatterPlot){scatter, caption, .stops = plot->stops};
    plot->stops.count = scatter ? stops_of(scatter)->len : 0;
    for (guint i = 0; !plot->stops.moved && i < plot->stops.count && scatter->winners->len; i++) {
        if (select_at(stops_of(scatter), i) == select_at(scatter->winners, 0))
            plot->stops.cursor = i;
    }
    scroll_fit(&plot->stops, 1);
}

static guint32 current_point(const ScatterPlot *plot)
{
    return plot->stops.count ? select_at(stops_of(plot->scatter), plot->stops.cursor) : 0;
}

guint32 scatter_plot_current(const ScatterPlot *plot)
{
    return plot->scatter->rows[current_point(plot)];
}

void scatter_plot_move(ScatterPlot *plot, Motion motion)
{
    scroll_move(&plot->stops, motion == MOVE_LEFT    ? MOVE_UP
                              : motion == MOVE_RIGHT ? MOVE_DOWN
                                                     : motion);
}

static int column_of(const ScatterPlot *plot, double number)
{
    double share = scatter_axis_share(&plot->scatter->axes[SCATTER_X], number);
    return (int)lround(CLAMP(share, 0, 1) * (plot->width - 1));
}

static int line_of(const ScatterPlot *plot, double number)
{
    double share = scatter_axis_share(&plot->scatter->axes[SCATTER_Y], number);
    return (int)lround((1 - CLAMP(share, 0, 1)) * (plot->height - 1));
}

static void count_points(ScatterPlot *plot, Rect area)
{
    if (plot->counts && plot->width == area.width && plot->height == area.height)
        return;
    g_free(plot->counts);
    plot->width = area.width;
    plot->height = area.height;
    plot->counts = g_new0(guint32, (size_t)area.width * area.height);
    for (guint i = 0; i < plot->scatter->count; i++) {
        const double *point = plot->scatter->points[i];
        plot->counts[line_of(plot, point[SCATTER_Y]) * area.width +
                     column_of(plot, point[SCATTER_X])]++;
    }
}

static Rect put(Rect area, int column, int line, Style style, const char *mark)
{
    Rect cell = {area.x + column, area.y + line, 1, 1};
    draw_fill(cell, style, mark);
    return cell;
}

static Rect put_point(const ScatterPlot *plot, Rect area, guint32 index, Style style,
                      const char *mark)
{
    const double *point = plot->scatter->points[index];
    return put(area, column_of(plot, point[SCATTER_X]), line_of(plot, point[SCATTER_Y]), style,
               mark);
}

static void draw_roof(const ScatterPlot *plot, Rect area)
{
    const Scatter *scatter = plot->scatter;
    int last = -1;
    for (int column = 0; column < area.width; column++) {
        double x = scatter_axis_number(&scatter->axes[SCATTER_X], column / (area.width - 1.0));
        int line = line_of(plot, roofline_limit(scatter->roof, x));
        for (int step = line; step <= last && line < last; step++)
            put(area, column, step, STYLE_BAD, step == line ? "╭" : step == last ? "╯" : "│");
        if (line >= last)
            put(area, column, line, STYLE_BAD, "─");
        last = line;
    }
}

static void select_stop(void *plot, size_t stop, G_GNUC_UNUSED size_t column)
{
    ((ScatterPlot *)plot)->stops.cursor = stop;
    ((ScatterPlot *)plot)->stops.moved = true;
}

static void draw_points(ScatterPlot *plot, Rect area, bool active)
{
    const Scatter *scatter = plot->scatter;
    for (int i = 0; i < area.width * area.height; i++) {
        guint32 count = plot->counts[i];
        if (count)
            put(area, i % area.width, i / area.width, count < FEW ? STYLE_DIM : STYLE_PLAIN,
                count == 1 ? "·" : "•");
    }
    const GArray *stops = stops_of(scatter);
    for (guint i = 0; i < stops->len; i += 1 + stops->len / MAX_MARKS) {
        Rect cell =
            put_point(plot, area, select_at(stops, i), STYLE_GOOD, scatter->front->len ? "○" : "◆");
        bool chosen = active && i == plot->stops.cursor;
        mouse_add_target((MouseTarget){cell, chosen ? "enter" : NULL, select_stop, plot, .row = i});
    }
    if (scatter->winners->len)
        put_point(plot, area, select_at(scatter->winners, 0), STYLE_KEY, "◆");
    if (active)
        put_point(plot, area, current_point(plot), STYLE_CURSOR, "◆");
}

static int widest_label(const ScatterAxis *axis, const GArray *ticks)
{
    int width = 0;
    for (guint i = 0; i < ticks->len; i++) {
        g_autofree char *label = scatter_axis_format(axis, g_array_index(ticks, double, i));
        width = MAX(width, draw_width(label));
    }
    return width;
}

static void draw_left_axis(const ScatterPlot *plot, const GArray *ticks, Rect area)
{
    Rect rule = rect_take_right(&area, 1);
    draw_fill(rule, STYLE_DIM, "│");
    for (guint i = 0; i < ticks->len; i++) {
        double tick = g_array_index(ticks, double, i);
        g_autofree char *label = scatter_axis_format(&plot->scatter->axes[SCATTER_Y], tick);
        Rect line = {area.x, area.y + line_of(plot, tick), area.width - 1, 1};
        draw_fill(line, STYLE_DIM, " ");
        draw_right(&line, STYLE_DIM, label);
        put(rule, 0, line_of(plot, tick), STYLE_DIM, "┤");
    }
}

static void draw_bottom_axis(const ScatterPlot *plot, Rect line)
{
    const ScatterAxis *axis = &plot->scatter->axes[SCATTER_X];
    g_autoptr(GArray) ticks = scatter_axis_ticks(axis, line.width / COLUMNS_PER_TICK);
    draw_fill(line, STYLE_DIM, "─");
    put(line, -1, 0, STYLE_DIM, "└");
    int free_from = 0;
    for (guint i = 0; i < ticks->len; i++) {
        double tick = g_array_index(ticks, double, i);
        g_autofree char *label = scatter_axis_format(axis, tick);
        int width = draw_width(label);
        int start = MAX(MIN(column_of(plot, tick) - (width - 1) / 2, line.width - width), 0);
        if (start < free_from)
            continue;
        draw_text(&(Rect){line.x + start, line.y, line.width - start, 1}, STYLE_DIM, label);
        free_from = start + width + 1;
    }
}

/* Says what the cursor is on, or else what the marks mean. */
static void draw_caption(const ScatterPlot *plot, Rect line, bool active)
{
    const Scatter *scatter = plot->scatter;
    if (active) {
        const double *at = scatter->points[current_point(plot)];
        g_autofree char *x = scatter_axis_format(&scatter->axes[SCATTER_X], at[SCATTER_X]);
        g_autofree char *y = scatter_axis_format(&scatter->axes[SCATTER_Y], at[SCATTER_Y]);
        g_autoptr(Point) point = table_point(scatter->ranking->table, scatter_plot_current(plot));
        g_autofree char *config = point_describe(point);
        draw_format(&line, STYLE_PLAIN, "here: %s at %s" SEPARATOR "%s", y, x, config);
        return;
    }
    g_autofree char *flops = units_format_number(scatter->roof.gflops);
    g_autofree char *bytes = units_format_number(scatter->roof.gbps);
    g_autofree char *roof = g_strdup_printf("  ─ %s GB/s, %s GFLOP/s", bytes, flops);
    draw_right(&line, STYLE_BAD, scatter->roof.gflops > 0 ? roof : "");
    draw_right(&line, STYLE_GOOD, scatter->front->len ? "○ Pareto front  ◆ winner" : "◆ winner");
    draw_right(&line, STYLE_DIM, "· config  ");
}

void scatter_plot_draw(ScatterPlot *plot, Rect area, bool active)
{
    const ScatterAxis *axes = plot->scatter->axes;
    g_autofree char *title = g_strconcat(plot->caption ? plot->caption : "", axes[SCATTER_Y].name,
                                         " against ", axes[SCATTER_X].name, NULL);
    draw_pane_rule(rect_take_top(&area, 1), title, active);
    area = rect_inset(area);
    if (active || area.height >= CAPTION_HEIGHT)
        draw_caption(plot, rect_take_bottom(&area, 1), active);
    Rect bottom = rect_take_bottom(&area, 1);
    g_autoptr(GArray) ticks = scatter_axis_ticks(&axes[SCATTER_Y], area.height / ROWS_PER_TICK + 1);
    Rect left = rect_take_left(&area, widest_label(&axes[SCATTER_Y], ticks) + 2);
    rect_take_left(&bottom, left.width);
    if (area.width < 2 || area.height < 1)
        return;
    count_points(plot, area);
    draw_left_axis(plot, ticks, left);
    draw_bottom_axis(plot, bottom);
    if (plot->scatter->roof.gflops > 0)
        draw_roof(plot, area);
    draw_points(plot, area, active);
}
