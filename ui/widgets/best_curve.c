#include "ui/widgets/best_curve.h"

#include <math.h>

#include "report/cells.h"

enum { AXIS_WIDTH = 10, ROWS_PER_LABEL = 4, MAX_DOTS = 2000 };

/* The chart reaches up to the slowest result within these bounds, and always to the first. */
static const double least_top = 1.1, greatest_top = 10;

typedef struct {
    GArray *slowdowns; /* of the problem's ranked results, in the order in which they came */
    double best_ms;    /* NAN unless the results are ranked by time */
} Curve;

static Curve curve_of(const Ranking *ranking, guint32 of_row)
{
    Curve curve = {g_array_new(false, false, sizeof(double)), NAN};
    for (size_t row = 0; row < ranking->size; row++) {
        if (ranking->problem[row] != ranking->problem[of_row] || !ranking->rank[row])
            continue;
        double slowdown = ranking_slowdown(ranking, row);
        if (isfinite(slowdown))
            g_array_append_val(curve.slowdowns, slowdown);
        if (ranking->rank[row] == 1 && ranking->metric < 0)
            curve.best_ms = table_row(ranking->table, row)->time_ms;
    }
    return curve;
}

static double slowdown_at(const Curve *curve, size_t index)
{
    return g_array_index(curve->slowdowns, double, index);
}

static void format_height(GString *out, const Curve *curve, double slowdown)
{
    if (isnan(curve->best_ms)) {
        format_number(out, slowdown);
        g_string_append(out, "×");
    } else {
        format_time(out, curve->best_ms * slowdown);
    }
}

/* Returns the best so far at each of two or more evenly spaced places. */
static double *sample_bests(const Curve *curve, int places)
{
    double *bests = g_new(double, places), best = INFINITY;
    size_t next = 0;
    for (int place = 0; place < places; place++) {
        for (; next <= (size_t)place * (curve->slowdowns->len - 1) / (places - 1); next++)
            best = MIN(best, slowdown_at(curve, next));
        bests[place] = best;
    }
    return bests;
}

void best_curve_format(GString *out, const Ranking *ranking, guint32 of_row, int cells)
{
    Curve curve = curve_of(ranking, of_row);
    g_autoptr(GArray) slowdowns = curve.slowdowns;
    cells = MIN(cells, (int)slowdowns->len);
    if (cells < 2)
        return;
    g_autofree double *bests = sample_bests(&curve, cells);
    double first = bests[0], last = bests[cells - 1];
    format_height(out, &curve, first);
    g_string_append_c(out, ' ');
    for (int cell = 0; cell < cells; cell++)
        format_level(out, (bests[cell] - last) / (first - last));
    format_height(g_string_append_c(out, ' '), &curve, last);
}

/* The scale is logarithmic, with the best result in the lowest row. */
static int row_of(Rect plot, double top, double slowdown)
{
    double share = log(CLAMP(slowdown, 1, top)) / log(top);
    return plot.height - 1 - (int)lround(share * (plot.height - 1));
}

static void put(Rect plot, int x, int y, Style style, const char *character)
{
    draw_text(&(Rect){plot.x + x, plot.y + y, 1, 1}, style, character);
}

static void draw_axes(const Curve *curve, double top, Rect left, Rect below)
{
    draw_fill(rect_take_right(&left, 1), STYLE_DIM, "│");
    rect_take_right(&left, 1);
    for (int up = 0; up < left.height; up += ROWS_PER_LABEL) {
        g_autoptr(GString) label = g_string_new(NULL);
        format_height(label, curve, pow(top, (double)up / (left.height - 1)));
        draw_right(&(Rect){left.x, left.y + left.height - 1 - up, left.width, 1},
                   up ? STYLE_DIM : STYLE_GOOD, label->str);
    }
    g_autoptr(GString) count = g_string_new(NULL);
    format_count(count, curve->slowdowns->len, "config");
    draw_right(&below, STYLE_DIM, count->str);
    draw_text(&below, STYLE_DIM, "• each config, in turn   ");
    draw_text(&below, STYLE_GOOD, "─ best so far");
}

static void draw_dots(const Curve *curve, double top, Rect plot)
{
    size_t count = curve->slowdowns->len;
    for (size_t i = 0; i < count; i += count / MAX_DOTS + 1) {
        int x = (int)((i * (plot.width - 1) + count - 2) / (count - 1));
        double slowdown = slowdown_at(curve, i);
        put(plot, x, row_of(plot, top, slowdown), STYLE_PLAIN, slowdown > top ? "▲" : "•");
    }
}

static void draw_line(const Curve *curve, double top, Rect plot)
{
    g_autofree double *bests = sample_bests(curve, plot.width);
    for (int x = 0; x < plot.width; x++) {
        int from = row_of(plot, top, bests[MAX(x - 1, 0)]), to = row_of(plot, top, bests[x]);
        for (int y = from; y <= to; y++)
            put(plot, x, y, STYLE_GOOD, y == to ? "╰" : "│");
        put(plot, x, from, STYLE_GOOD, from == to ? "─" : "╮");
    }
}

void best_curve_draw(const Ranking *ranking, guint32 of_row, Rect area)
{
    Curve curve = curve_of(ranking, of_row);
    g_autoptr(GArray) slowdowns = curve.slowdowns;
    if (slowdowns->len < 2 || area.height < 3 || area.width < 2 * AXIS_WIDTH) {
        draw_empty(area, "", "The curve starts with the second result.");
        return;
    }
    double top = least_top;
    for (size_t i = 0; i < slowdowns->len; i++)
        top = MAX(top, slowdown_at(&curve, i));
    top = MAX(MIN(top, greatest_top), slowdown_at(&curve, 0));

    rect_take_right(&area, 1);
    Rect left = rect_take_left(&area, AXIS_WIDTH), below = rect_take_bottom(&area, 1);
    left.height = area.height;
    draw_axes(&curve, top, left, below);
    draw_dots(&curve, top, area);
    draw_line(&curve, top, area);
}
