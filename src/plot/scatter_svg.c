#include "plot/scatter_svg.h"

#include "analysis/roofline.h"
#include "analysis/select.h"
#include "plot/svg.h"

enum { LEFT = 100, TOP = 70, WIDTH = 640, HEIGHT = 360, LINE = 20, TICKS = 7, MARKER_SIZE = 4 };
enum { INK = 0x222222, GRID = 0xdddddd, CONFIG = 0x999999, FRONT = 0x0072b2, WINNER = 0xd55e00 };
enum { ROUND = 0, SQUARE = 1, DIAMOND = 3 };

static double to_x(const Scatter *scatter, double number)
{
    return LEFT + WIDTH * scatter_axis_share(&scatter->axes[SCATTER_X], number);
}

static double to_y(const Scatter *scatter, double number)
{
    return TOP + HEIGHT * (1 - scatter_axis_share(&scatter->axes[SCATTER_Y], number));
}

static void draw_axis(Svg *svg, const Scatter *scatter, int index)
{
    const ScatterAxis *axis = &scatter->axes[index];
    g_autoptr(GArray) ticks = scatter_axis_ticks(axis, TICKS);
    for (guint i = 0; i < ticks->len; i++) {
        double tick = g_array_index(ticks, double, i);
        g_autofree char *label = scatter_axis_format(axis, tick);
        if (index == SCATTER_X) {
            svg_line(svg, to_x(scatter, tick), TOP, to_x(scatter, tick), TOP + HEIGHT, GRID, 1);
            svg_text(svg, to_x(scatter, tick), TOP + HEIGHT + LINE, TEXT_MIDDLE, label);
        } else {
            svg_line(svg, LEFT, to_y(scatter, tick), LEFT + WIDTH, to_y(scatter, tick), GRID, 1);
            svg_text(svg, LEFT - LINE / 2.0, to_y(scatter, tick), TEXT_END, label);
        }
    }
    if (index == SCATTER_X)
        svg_text(svg, LEFT + WIDTH / 2.0, TOP + HEIGHT + 2 * LINE, TEXT_MIDDLE, axis->name);
    else
        svg_text(svg, LINE, TOP + HEIGHT / 2.0, TEXT_UPWARD, axis->name);
}

static void draw_roof(Svg *svg, const Scatter *scatter)
{
    DevicePeaks roof = scatter->roof;
    double ridge = to_x(scatter, roof.gflops / roof.gbps), top = to_y(scatter, roof.gflops);
    double start = to_y(scatter, roofline_limit(roof, scatter->axes[SCATTER_X].low));
    svg_line(svg, LEFT, start, ridge, top, INK, 2);
    svg_line(svg, ridge, top, LEFT + WIDTH, top, INK, 2);
}

static void draw_point(Svg *svg, const Scatter *scatter, guint index, unsigned shape,
                       unsigned colour)
{
    g_autoptr(Point) point = table_point(scatter->ranking->table, scatter->rows[index]);
    g_autofree char *tip = point_describe(point);
    svg_marker(svg, to_x(scatter, scatter->points[index][SCATTER_X]),
               to_y(scatter, scatter->points[index][SCATTER_Y]), shape, colour, tip);
}

/* A marker that would hide under another is left out, which keeps a million results small. */
static void draw_configs(Svg *svg, const Scatter *scatter)
{
    bool taken[WIDTH / MARKER_SIZE + 1][HEIGHT / MARKER_SIZE + 1] = {{false}};
    for (guint i = 0; i < scatter->count; i++) {
        int x = (int)(to_x(scatter, scatter->points[i][SCATTER_X]) - LEFT) / MARKER_SIZE;
        int y = (int)(to_y(scatter, scatter->points[i][SCATTER_Y]) - TOP) / MARKER_SIZE;
        if (!taken[x][y])
            draw_point(svg, scatter, i, ROUND, CONFIG);
        taken[x][y] = true;
    }
}

static void draw_marked(Svg *svg, const Scatter *scatter, const GArray *points, unsigned shape,
                        unsigned colour)
{
    for (guint i = 0; i < points->len; i++)
        draw_point(svg, scatter, select_at(points, i), shape, colour);
}

static void draw_legend(Svg *svg, double x, unsigned shape, unsigned colour, const char *text)
{
    svg_marker(svg, x, 2.25 * LINE, shape, colour, NULL);
    svg_text(svg, x + LINE / 2.0, 2.25 * LINE, TEXT_START, text);
}

char *scatter_svg(const Scatter *scatter, const char *title)
{
    Svg svg = {.body = g_string_new(NULL)};
    svg_text(&svg, LINE, LINE, TEXT_HEADING, title);
    draw_legend(&svg, LEFT, ROUND, CONFIG, "config");
    draw_legend(&svg, 2 * LEFT, DIAMOND, WINNER, "winner");
    if (scatter->front->len)
        draw_legend(&svg, 3 * LEFT, SQUARE, FRONT, "Pareto front");
    draw_axis(&svg, scatter, SCATTER_X);
    draw_axis(&svg, scatter, SCATTER_Y);
    if (scatter->roof.gflops > 0)
        draw_roof(&svg, scatter);
    draw_configs(&svg, scatter);
    draw_marked(&svg, scatter, scatter->front, SQUARE, FRONT);
    draw_marked(&svg, scatter, scatter->winners, DIAMOND, WINNER);
    return svg_finish(&svg, title);
}
